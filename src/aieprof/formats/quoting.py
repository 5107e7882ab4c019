"""Tells source code and documents, which may quote any tool's output and are none of it."""

from aieprof.formats.reading import InputFile

_SOURCE_SUFFIXES = frozenset(
    {".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".hxx", ".tpp", ".v", ".sv", ".vhd"}
    | {".py", ".pyc", ".ipynb", ".m", ".js", ".sh", ".ps1", ".tcl", ".mk", ".cmake"}
)
_DOCUMENT_SUFFIXES = frozenset({".md", ".rst", ".adoc", ".tex", ".html", ".htm", ".pdf"})


def is_source_code(file: InputFile) -> bool:
    return file.path.suffix.lower() in _SOURCE_SUFFIXES


def only_quotes(file: InputFile) -> bool:
    """Whether no reader should take it. A document that is named may hold pasted output."""
    is_document = file.path.suffix.lower() in _DOCUMENT_SUFFIXES
    is_readme = file.path.stem.lower() == "readme"
    return is_source_code(file) or (not file.named and (is_document or is_readme))
