"""Read files into a study, as one change."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from dxduck.analysis import inventory
from dxduck.options.preparing import LoadOptions
from dxduck.read.files.gathering import gather
from dxduck.read.files.inputs import Data
from dxduck.read.staging.entries import stage_files
from dxduck.store import schema, sources, truths
from dxduck.store.entries import store_entries
from dxduck.store.file import StudyFile


def load(
    file: StudyFile,
    files: Sequence[Data | Sequence[Data]],
    options: LoadOptions,
    is_only_load: bool = False,
) -> pd.DataFrame:
    """`is_only_load`: no other file will have to line up with it, so it needs no case ids."""
    data: list[Any] = [
        each for given in files for each in (given if isinstance(given, list | tuple) else [given])
    ]
    inputs, options = gather(data, options)
    with file.locked(create=True) as database:
        is_new = not schema.stored_version(database, file.path)
        is_first = is_new or bool(database.value("folding.is_untouched"))
        staged = stage_files(database, inputs, options, is_first, is_only_load)
        with file.change(database):
            store_entries(database, staged, options)
        if reference := staged[0].implied_reference:
            truths.warn_of_unshared_cases(database, reference)
        sources.warn_of_unseen_only(database)
        return inventory.sources(database)
