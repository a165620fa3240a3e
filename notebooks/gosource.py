"""Turns notebook cells of Go into whole programs, and remembers what earlier cells declared."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

LITERAL_OR_COMMENT = re.compile(r"""//[^\n]*|/\*.*?\*/|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`]*`""", re.DOTALL)
METHOD = re.compile(r"func \((?:\w+ )?\*?(\w+)(?:\[.*?\])?\) (\w+)\(")
FUNCTION_OR_TYPE = re.compile(r"(?:func|type) (\w+)")
IMPORT = re.compile(r'^(?:import)?\s*(?:([\w.]+)\s+)?"([^"]+)"', re.MULTILINE)


def bare(source: str) -> str:
    """Blank out comments and literals, and keep every line where it is."""
    return LITERAL_OR_COMMENT.sub(lambda found: re.sub(r"[^\n]", " ", found.group()), source)


def pieces(cell: str) -> Iterator[tuple[int, str]]:
    """Yield each run of lines whose brackets balance, with the number of its first line."""
    lines, depth, first = cell.split("\n"), 0, 0
    for number, code in enumerate(bare(cell).split("\n")):
        depth += sum(map(code.count, "([{")) - sum(map(code.count, ")]}"))
        if depth <= 0 or number == len(lines) - 1:
            yield first + 1, "\n".join(lines[first : number + 1])
            depth, first = 0, number + 1


def declared_name(piece: str) -> str | None:
    """Name the function, method or type that a piece declares, if it declares one."""
    method, other = METHOD.match(piece), FUNCTION_OR_TYPE.match(piece)
    if method:
        return f"{method[1]}.{method[2]}"
    return other[1] if other else None


@dataclass
class Scope:
    """The imports and declarations that a cell can use. A later one replaces an earlier one of its name."""

    imports: dict[str, str]  # from a package's name to its path
    declarations: dict[str, str] = field(default_factory=dict)
    unnamed_imports: set[str] = field(default_factory=set)

    def extended(self, cell: str, label: str, package_name: Callable[[str], str]) -> tuple["Scope", str]:
        """Return the scope with the cell's imports and declarations, and the cell's whole program.

        The compiler and any panic will give places as the label and the cell's own line.
        """
        scope = Scope(dict(self.imports), dict(self.declarations), set(self.unnamed_imports))
        own: dict[str, str] = {}
        statements = []
        for line, piece in pieces(cell):
            placed, name = f"//line {label}:{line}:1\n{piece}", declared_name(piece)
            if re.match(r"import\b", piece):
                scope.add_imports(piece, package_name)
            elif name:
                own[name] = placed
            elif bare(piece).strip():
                statements.append(placed)
        # A type that is declared again starts without its old methods.
        scope.declarations = {name: text for name, text in scope.declarations.items() if name.split(".")[0] not in own}
        main = own.pop("main", None)
        scope.declarations |= own
        # Beside a main of the cell's own, what is left can only be variables and constants.
        body = [*statements, main] if main else ["func main() {", *statements, "}"]
        return scope, scope.program("\n".join([*scope.declarations.values(), *body]))

    def add_imports(self, piece: str, package_name: Callable[[str], str]) -> None:
        for alias, path in IMPORT.findall(piece):
            name = package_name(path)
            if alias in ("_", "."):
                self.unnamed_imports.add(f'import {alias} "{path}"')
            else:
                self.imports[alias or name] = path

    def program(self, source: str) -> str:
        """Import only the packages that the source names, since Go refuses any other."""
        code = bare(source).replace("...", " ")
        named = [f'import {name} "{path}"' for name, path in self.imports.items() if re.search(rf"(?<![.\w]){name}\.[A-Z]", code)]
        return "\n".join(["package main", *named, *sorted(self.unnamed_imports), source, ""])
