"""What a workbook's XML says of how its cells look, which the reader of their values leaves out."""

import posixpath
from dataclasses import dataclass, field
from functools import cache
from string import digits
from xml.etree.ElementTree import Element, fromstring
from xml.parsers import expat
from zipfile import ZipFile

from dxduck.common import limits

Place = tuple[int, int]  # row and column, from 0
Links = dict[str, tuple[str, str]]  # each relationship's type and path, by its id
_TRUE = ("1", "true")
# The formats that a workbook names by number alone, as far as they change a number's text.
_BUILT_IN = {"2": "0.00", "9": "0%", "10": "0.00%"}


@dataclass
class Looks:
    height: int = 0
    width: int = 0
    formats: list[tuple[int, int, str]] = field(default_factory=list)
    errors: dict[Place, str] = field(default_factory=dict)
    formulas: list[Place] = field(default_factory=list)  # except those that stored a text
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)


class Package:
    """The parts of an xlsx file."""

    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self._names = {name.lower().replace("\\", "/"): name for name in archive.namelist()}
        # Programs other than Excel may put the parts anywhere; the relationships say where.
        main = self._links("") if "_rels/.rels" in self._names else {}
        book_path = _of_type(main, "/officeDocument") or "xl/workbook.xml"
        book = self._tree(book_path)
        links = self._links(book_path)
        paths = {link: path for link, (_, path) in links.items()}
        self._sheets = {
            sheet.get("name"): paths[link]
            for sheet in book.iterfind("{*}sheets/{*}sheet")
            for key, link in sheet.items()
            if key.endswith("}id") and link in paths
        }
        self.awaits_calculation = any(
            each.get("fullCalcOnLoad") in _TRUE for each in book.iterfind("{*}calcPr")
        )
        styles = _of_type(links, "/styles") or "xl/styles.xml"
        self._formats = self._number_formats(styles) if styles in self._names else {}

    def looks(self, sheet: str) -> Looks:
        scan = _Scan(self._formats)
        with self._archive.open(self._names[self._sheets[sheet]]) as part:
            scan.parser.ParseFile(part)
        return scan.looks

    def _tree(self, path: str) -> Element:
        return fromstring(self._archive.read(self._names[path]))

    def _links(self, part: str) -> Links:
        folder, name = posixpath.split(part)

        def path(target: str) -> str:
            return posixpath.normpath(posixpath.join("/", folder, target.replace("\\", "/")))[1:]

        return {
            link.get("Id", ""): (link.get("Type", ""), path(link.get("Target", "")).lower())
            for link in self._tree(posixpath.join(folder, "_rels", f"{name}.rels"))
        }

    def _number_formats(self, path: str) -> dict[str, str]:
        """Return the format of each style that has one."""
        styles = self._tree(path)
        codes = _BUILT_IN | {
            each.get("numFmtId", ""): each.get("formatCode", "")
            for each in styles.iterfind("{*}numFmts/{*}numFmt")
        }
        return {
            str(number): code
            for number, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
            if (code := codes.get(style.get("numFmtId", ""), "General")).lower() != "general"
        }


def _of_type(links: Links, ending: str) -> str | None:
    return next((path for kind, path in links.values() if kind.endswith(ending)), None)


class _Scan:
    """One pass over a sheet that builds no tree, as sheets are large."""

    def __init__(self, formats: dict[str, str]) -> None:
        self.looks = Looks()
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler = self._start
        self._formats = formats
        self._row = self._column = -1
        self._cell: dict[str, str] = {}

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if ":" in tag:
            tag = "" if tag.startswith("xm:") else tag.partition(":")[2]  # xm:f is a rule's formula
        if tag == "c":
            self._cell = attributes
            address = attributes.get("r")
            self._column = _column(address.rstrip(digits)) if address else self._column + 1
        elif tag in ("v", "is", "f"):  # a value, an inline string or a formula
            self._content(tag)
        elif tag == "row":
            self._row = int(attributes.get("r", self._row + 2)) - 1
            self._column = -1
            if _is_hidden(attributes, "ht"):
                self.looks.hidden_rows.add(self._row)
        elif tag == "col" and _is_hidden(attributes, "width"):
            last = min(int(attributes["max"]), limits.COLUMNS)
            self.looks.hidden_columns.update(range(max(int(attributes["min"]) - 1, 0), last))

    def _content(self, tag: str) -> None:
        looks = self.looks
        kind = self._cell.get("t", "n")
        if self._row >= looks.height:
            looks.height = self._row + 1
        if self._column >= looks.width:
            looks.width = self._column + 1
        if tag == "f":
            if kind != "str":
                looks.formulas.append((self._row, self._column))
        elif kind == "e":
            self.parser.CharacterDataHandler = self._error
            self.parser.EndElementHandler = self._end_error
        elif kind == "n" and (code := self._formats.get(self._cell.get("s", "0"))):
            looks.formats.append((self._row, self._column, code))

    def _error(self, text: str) -> None:
        place = self._row, self._column
        self.looks.errors[place] = self.looks.errors.get(place, "") + text

    def _end_error(self, _tag: str) -> None:
        self.parser.CharacterDataHandler = self.parser.EndElementHandler = None


def _is_hidden(attributes: dict[str, str], size: str) -> bool:
    return attributes.get("hidden") in _TRUE or attributes.get(size) == "0"


@cache
def _column(letters: str) -> int:
    number = 0
    for letter in letters.upper():
        number = 26 * number + ord(letter) - ord("A") + 1
    return number - 1
