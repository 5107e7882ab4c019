// What must hold of every page. Each check returns what is wrong.
(name) => {
  const all = (selector, parent = document) => [...parent.querySelectorAll(selector)];
  const brief = (element) => `${element.tagName} ${element.id || element.className}: ${element.textContent.slice(0, 40)}`;
  const close = () => document.querySelector("#tile button")?.click();

  const checks = {
    markup() {
      for (const details of all("details")) details.open = true;
      const markup = /<\/?(code|b|i|p|span|div|br|a)\b[ >/]|&(lt|gt|amp|quot|#\d+);|`\S[^`]*`|\{\{|\{%|\b(NaN|undefined|null)\b|\[object|(?<!\. )\bNone\b/g;
      // A kernel's source may hold anything.
      const sources = all(".listing .code").map((line) => line.innerText);
      return sources.reduce((text, line) => text.replace(line, ""), document.body.innerText).match(markup) ?? [];
    },
    emptyViews() {
      const filled = "tbody tr, svg, canvas, .tile, .waiter, .kernel, .notice, :scope > p";
      return all("main > section.card").filter((view) => !view.querySelector(filled)).map(brief);
    },
    evidence() {
      return all(".evidence li:not(.scope)").flatMap((item) => {
        const [link, figure] = [item.querySelector("button"), item.querySelector("b").textContent];
        if (!link) return document.querySelector("main > section.card") ? [`no link: ${item.textContent}`] : [];
        link.click();
        const cited = document.querySelector(".cited");
        const { top, bottom } = cited.getBoundingClientRect();
        const scope = cited.closest(".facts")?.previousElementSibling.textContent;
        const sameScope = !scope || `${scope}:` === item.parentElement.firstElementChild.textContent;
        const right = cited.lastElementChild.textContent === figure && sameScope && top >= 0 && bottom <= innerHeight + 1;
        const wrong = right ? [] : [`${item.textContent} leads to ${cited.textContent} (${scope}, at ${top})`];
        close();
        return wrong;
      });
    },
    names() {
      return all(".links [data-place]").flatMap((link) => {
        const name = link.textContent.replace(/^Open (tile )?/, "");
        link.click();
        const found = document.querySelector("#tile").innerText.includes(name);
        close();
        return found ? [] : [name];
      });
    },
    // Only a box that scrolls may hold what is wider than the window.
    sideways() {
      const width = document.documentElement.clientWidth;
      const beyond = () => all("body *").filter((element) => {
        return !element.parentElement.closest(".scroll, .graph, nav") && element.getBoundingClientRect().right > width + 1;
      });
      const wrong = beyond().map(brief);
      document.querySelector("#grid button")?.click();
      wrong.push(...beyond().map(brief));
      close();
      if (document.documentElement.scrollWidth > width) wrong.push("the page scrolls sideways");
      if (document.querySelector("nav").clientWidth < 0.8 * width) wrong.push("the navigation is squeezed");
      return wrong.slice(0, 5);
    },
    // On paper nothing scrolls.
    cutOff() {
      const width = document.documentElement.clientWidth;
      const wide = all("table, .grid, svg, canvas").filter((each) => each.getBoundingClientRect().right > width + 1);
      return wide.map(brief).slice(0, 5);
    },
  };
  return checks[name]();
}
