"""Fills a template, with the styles and scripts inside the page."""

import re
from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from aieprof.arch.generations import Tile
from aieprof.notices import counted
from aieprof.report.terminal import printable
from aieprof.report.text.page import number, percent

_FIRST_STYLES = ("theme.css", "page.css", "table.css")
_LAST_STYLE = "print.css"
_CODE = re.compile(r"`([^`]+)`|(?<![\w-])(--[a-z][a-z-]*)")
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./(\w+)\.js";\n', re.MULTILINE)
_JSDOC = re.compile(r"^ */\*\*.*?\*/\n?", re.MULTILINE | re.DOTALL)


def fill(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


def fill_page(template: str, script: str, **values: object) -> str:
    """A whole page. Its policy lets only this script run, and lets nothing be fetched."""
    code = "\n".join(_with_imports(script, {}).values())
    digest = b64encode(sha256(code.encode()).digest()).decode()
    policy = (
        f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    of_views = {each.name for each in files(__package__).joinpath("styles").iterdir()}
    order = (*_FIRST_STYLES, *sorted(of_views - {*_FIRST_STYLES, _LAST_STYLE}), _LAST_STYLE)
    styles = "\n".join(_asset(f"styles/{name}") for name in order if name.endswith(".css"))
    return fill(template, policy=policy, code=Markup(code), styles=Markup(styles), **values)


def tile_key(tile: Tile | None) -> str:
    """How the page names a tile, which is also how `--tile` does."""
    return "" if tile is None else f"{tile.column},{tile.row}"


def _prose(text: str) -> Markup:
    """The text with its options and its words in backticks as code."""

    def code(match: re.Match[str]) -> str:
        # A browser would break an option such as `--design` after its hyphens.
        return f"<code>{match[1]}</code>" if match[1] else f'<code class="option">{match[2]}</code>'

    return Markup(_CODE.sub(code, str(escape(printable(text)))))


def _with_imports(name: str, modules: dict[str, str]) -> dict[str, str]:
    """Each module after those it imports. They share one scope, so top-level names must differ."""
    if name not in modules:
        source = _asset(f"scripts/{name}.js")
        for imported in _IMPORT.findall(source):
            _with_imports(imported, modules)
        modules[name] = _JSDOC.sub("", _IMPORT.sub("", source))
    return modules


def _asset(path: str) -> str:
    return files(__package__).joinpath(path).read_text("utf-8")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters.update(
        number=number, percent=percent, counted=counted, key=tile_key, prose=_prose
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment
