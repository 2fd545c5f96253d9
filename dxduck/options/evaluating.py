"""The options of `evaluate`, which loads a file and gives its first results."""

from typing import Annotated, TypedDict

from dxduck.options.declaration import FilePath, Option
from dxduck.options.preparing import LoadOptions
from dxduck.options.shared import Clustering


class Keeping(TypedDict, total=False):
    keep: Annotated[FilePath | None, Option("Keep the study, in this new file.", metavar="DB")]


class EvaluateOptions(LoadOptions, Clustering, Keeping):
    pass
