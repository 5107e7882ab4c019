"""The reader of trace files: XRT's where its configuration lies beside them, else a host's own."""

from collections import defaultdict
from collections.abc import Sequence

from aieprof.formats import npu_trace
from aieprof.formats.reading import Context, InputFile
from aieprof.formats.trace import parser_json
from aieprof.formats.trace.capture import looks_like_trace
from aieprof.formats.walking import files_in
from aieprof.formats.xrt_trace.file_names import DATA_NAME, is_config
from aieprof.profile.merge import in_sequence
from aieprof.profile.profile import Profile


def claims(file: InputFile) -> bool:
    from_xrt = is_config(file) or bool(DATA_NAME.fullmatch(file.path.name))
    return from_xrt or looks_like_trace(file) or parser_json.claims(file)


def read(files: Sequence[InputFile], context: Context) -> Profile:
    recordings, bare = sort_by_configuration(files)
    parts: list[Profile] = []
    if recordings:
        from aieprof.formats.xrt_trace import reader as xrt_trace

        parts += (xrt_trace.read(each, context) for each in recordings)
    return in_sequence([*parts, npu_trace.read(bare, context)])


def sort_by_configuration(
    files: Sequence[InputFile],
) -> tuple[list[list[InputFile]], list[InputFile]]:
    """Each folder's files with XRT's configuration, and the trace buffers that have none."""
    folders = defaultdict(list)
    recordings, bare = [], []
    for file in files:
        if file.content is not None or parser_json.claims(file):
            bare.append(file)
        else:
            folders[file.path.parent].append(file)
    for folder, own in folders.items():
        if any(file.named for file in own) and not any(map(is_config, own)):
            beside = (file for file in files_in(folder) if file.path.suffix.lower() == ".json")
            own += filter(is_config, beside)
        if any(map(is_config, own)):
            recordings.append(own)
        else:
            bare += own
    # A configuration that the user named from another folder than its trace.
    lone = [each for each in recordings if all(file.named and is_config(file) for file in each)]
    if len(lone) == 1 and bare and all(file.named for file in bare):
        lone[0] += bare
        return recordings, []
    return recordings, bare
