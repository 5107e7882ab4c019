/** Finds rows, charts and nodes by name and by tile. */

const TYPED_TILE = /\(?\b(\d+)\s*,\s*(\d{1,2})\b\)?/g;
const WRITTEN_TILE = /\((\d+), (\d+)\)/g;

/**
 * The text's tiles as `24,1`, and the rest of it in lower case.
 * @param {string} text
 * @param {RegExp} tile
 */
function withoutTiles(text, tile) {
  const tiles = [...text.matchAll(tile)].map(([, column, row]) => `${column},${row}`);
  return { tiles, words: text.replace(tile, " ").toLowerCase().replace(/\s+/g, " ").trim() };
}

/** Whether the text has the part, not as a piece of a longer number. @param {string} text @param {string} part */
function hasWhole(text, part) {
  /** @param {string} first @param {string} second */
  const joined = (first, second) => /^\d\d$/.test(first + second);
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + 1)) {
    if (!joined(text[at - 1] ?? "", part[0]) && !joined(part.slice(-1), text[at + part.length] ?? "")) return true;
  }
  return false;
}

/**
 * The items that match best: by the query as a whole if any do, and else by each of its words.
 * `24,1` means the tile (24, 1), and several tiles mean any of them. No other digit finds a tile.
 * @template Item
 * @param {Item[]} items
 * @param {string} query
 * @param {(item: Item) => string} textOf
 */
export function matching(items, query, textOf) {
  if (!query.trim()) return items;
  const { tiles, words: phrase } = withoutTiles(query, TYPED_TILE);
  const texts = items.map((item) => ({ item, text: textOf(item) }));
  // A template's arguments, as in `fir<4, 2>`, look like a tile.
  const literal = tiles.length && phrase ? texts.filter(({ text }) => hasWhole(text, query.trim())) : [];
  if (literal.length) return literal.map(({ item }) => item);
  const placed = texts
    .map(({ item, text }) => ({ item, ...withoutTiles(text, WRITTEN_TILE) }))
    .filter((each) => !tiles.length || each.tiles.some((tile) => tiles.includes(tile)));
  const parts = phrase.split(" ");
  /** @type {((text: string) => boolean)[]} */
  const tests = [
    (text) => !phrase || hasWhole(text, phrase),
    (text) => parts.every((part) => hasWhole(text, part)),
    (text) => parts.every((part) => text.includes(part)),
  ];
  const test = tests.find((each) => placed.some(({ words }) => each(words)));
  return test ? placed.filter(({ words }) => test(words)).map(({ item }) => item) : [];
}
