"""Read the terms of an ontology, from OBO or OBO Graphs JSON."""

import codecs
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from dxduck.common.messages import DxduckError
from dxduck.read.cells.table import Origin
from dxduck.read.files import formats
from dxduck.read.ontologies import obo, obo_graphs
from dxduck.read.ontologies.terms import Term, malformed


@dataclass(frozen=True)
class OntologyFile:
    origin: Origin
    name: str
    version: str | None
    terms: list[Term]


def read_ontology(path: Path) -> OntologyFile:
    stored = formats.file_bytes(path)
    content = formats.unpacked(path, stored).removeprefix(codecs.BOM_UTF8)
    try:
        content.decode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise malformed(path, line, "it is not UTF-8") from None
    start = content[:1000].lstrip()[:1]
    if start == b"<":
        raise DxduckError(f"{path} is XML, such as OWL. Get the same ontology as .obo or .json.")
    name, version, terms = (obo_graphs if start == b"{" else obo).read(path, content)
    if not terms:
        raise DxduckError(f"{path} has no terms. Name an ontology in OBO or OBO Graphs JSON.")
    origin = Origin(str(path), sha256(stored).hexdigest(), n_rows=len(terms))
    return OntologyFile(origin, name or formats.unpacked_path(path).stem, version, terms)
