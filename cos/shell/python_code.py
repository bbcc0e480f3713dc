"""What inline Python code writes, with the paths that it spells out."""

from __future__ import annotations

import ast
import os
import textwrap
import warnings
from itertools import islice, product

from cos.shell.effects import ANY_FILE, TEMPORARY, UNKNOWN, Effect, Effects, Runs
from cos.shell.options import table
from cos.shell.streams import ending
from cos.shell.words import TooLarge
from cos.shell.writes import Named, Unnamed

_MOST_VALUES = 200
_MOST_NODES = 100_000

# Functions, by the positions of the arguments that they write.
_FUNCTIONS = {
    **dict.fromkeys(table("os.remove os.unlink os.rmdir os.removedirs shutil.rmtree"), (0,)),
    **dict.fromkeys(table("os.mkdir os.makedirs os.chmod os.truncate shutil.make_archive"), (0,)),
    **dict.fromkeys(table("os.rename os.renames os.replace shutil.move"), (0, 1)),
    **dict.fromkeys(table("shutil.copy shutil.copy2 shutil.copyfile shutil.copytree"), (1,)),
    **dict.fromkeys(table("os.symlink os.link urllib.request.urlretrieve joblib.dump"), (1,)),
    **dict.fromkeys(table("torch.save nbformat.write shutil.unpack_archive"), (1,)),
}
_PATH_METHODS = table("write_text write_bytes unlink rmdir mkdir touch chmod symlink_to")
# Methods of many libraries, whose first argument is the file.
_SAVING_METHODS = table("""
    to_csv to_json to_parquet to_excel to_pickle to_feather to_html to_markdown write_csv
    write_parquet save savefig savez savetxt imwrite
""")
_OPENERS = table("open io.open codecs.open gzip.open bz2.open tarfile.open zipfile.ZipFile")
_SHELL_CALLS = table("""
    os.system os.popen subprocess.run subprocess.call subprocess.check_call subprocess.Popen
    subprocess.check_output
""")
_JOINING = table("""
    pathlib.Path Path os.path.join str os.fspath os.path.abspath os.path.realpath
    os.path.expanduser
""")


def effects(code: str, argv: list[str]) -> Effects:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # A hook must print nothing of its own.
            tree = ast.parse(textwrap.dedent(code).replace(UNKNOWN, "_").replace(ANY_FILE, "_"))
    except (SyntaxError, ValueError):
        # A newer Python may still run it.
        from cos.shell import other_code

        return other_code.effects(code)
    except MemoryError:
        raise TooLarge from None  # This is how the parser refuses deep nesting.
    reader = _Reader(argv)
    reader.visit(tree)
    reader.visit_uncalled_functions()
    return reader.effects


class _Reader(ast.NodeVisitor):
    """Follows the code from the top, and knows each variable by the texts that it may hold."""

    def __init__(self, argv: list[str]) -> None:
        self.effects: list[Effect] = []
        self._argv = argv
        self._folder = "."
        self._variables: dict[str, list[str]] = {}
        self._collections: dict[str, ast.expr] = {}
        self._imports: dict[str, str] = {}
        self._functions: dict[str, ast.FunctionDef] = {}
        self._called: set[str] = set()
        self._running: set[str] = set()
        self._nodes = 0

    def visit(self, node: ast.AST) -> None:
        self._nodes += 1
        if self._nodes > _MOST_NODES:
            raise TooLarge
        super().visit(node)

    def visit_uncalled_functions(self) -> None:
        """They may be methods or callbacks."""
        for name, function in list(self._functions.items()):
            if name not in self._called:
                self._enter(function, [])

    def visit_Import(self, node: ast.Import) -> None:
        for alias in node.names:
            if alias.asname:
                self._imports[alias.asname] = alias.name

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        for alias in node.names:
            self._imports[alias.asname or alias.name] = f"{node.module}.{alias.name}"

    def visit_FunctionDef(self, node: ast.FunctionDef) -> None:
        self._functions[node.name] = node

    def visit_Assign(self, node: ast.Assign) -> None:
        self.visit(node.value)
        for target in node.targets:
            self._bind(target, node.value)

    def visit_withitem(self, node: ast.withitem) -> None:
        self.visit(node.context_expr)
        if node.optional_vars is not None:
            self._bind(node.optional_vars, node.context_expr)

    def visit_For(self, node: ast.For) -> None:
        self._iterate(node.target, node.iter)
        for statement in node.body + node.orelse:
            self.visit(statement)

    def visit_ListComp(self, node: ast.ListComp | ast.GeneratorExp) -> None:
        for generator in node.generators:
            self._iterate(generator.target, generator.iter)
        self.visit(node.elt)

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> None:
        self.visit_ListComp(node)

    def _bind(self, target: ast.expr, value: ast.expr) -> None:
        if isinstance(target, ast.Name):
            self._variables[target.id] = self._texts(value)
            self._collections[target.id] = value

    def _iterate(self, target: ast.expr, items: ast.expr) -> None:
        self.visit(items)
        if not isinstance(target, ast.Tuple):
            self._bind(target, items)
            return
        if isinstance(items, ast.Name):
            items = self._collections.get(items.id, items)
        for at, element in enumerate(target.elts):
            if isinstance(element, ast.Name):
                self._variables[element.id] = self._column(items, at)

    def _column(self, rows: ast.expr, at: int) -> list[str]:
        """What one of the names in `for a, b in rows` may hold."""
        match rows:
            case ast.List(elements) | ast.Tuple(elements):
                found = []
                for row in elements:
                    if isinstance(row, ast.Tuple | ast.List) and at < len(row.elts):
                        found += self._texts(row.elts[at])
                return found or [UNKNOWN]
            case ast.Call(ast.Attribute(mapping, "items")) if at == 0:
                return self._texts(mapping)
            case ast.Call(function, [folder, *_]) if self._name(function) == "os.walk":
                if at == 0:
                    return self._texts(folder)
                return [ANY_FILE]
        return [UNKNOWN]

    def visit_Call(self, node: ast.Call) -> None:
        self.generic_visit(node)
        name = self._name(node.func)
        if name in self._functions:
            self._enter(self._functions[name], node.args)
        elif name in _FUNCTIONS:
            for at in _FUNCTIONS[name]:
                self._write(node.args[at : at + 1])
        elif name in _OPENERS:
            if self._opens_to_write(node, mode_at=1):
                self._write(node.args[:1])
        elif name in _SHELL_CALLS and node.args:
            self._run(node)
        elif name == "os.chdir" and node.args:
            self._folder = os.path.join(self._folder, self._texts(node.args[0])[0])
        elif name in ("fileinput.input", "fileinput.FileInput"):
            if _keyword(node, "inplace"):
                self._write(node.args[:1] or _keyword(node, "files"))
        elif isinstance(node.func, ast.Attribute):
            self._method(node, node.func.value, node.func.attr)

    def _method(self, node: ast.Call, owner: ast.expr, method: str) -> None:
        first = node.args[:1]
        opens = method == "open" and self._opens_to_write(node, mode_at=0)
        writes_xml = method == "write" and self._name(owner).endswith("tree")
        if opens or method in _PATH_METHODS:
            self._write([owner])
        elif method in ("rename", "replace") and len(node.args) == 1 and not node.keywords:
            # A string's `replace` takes two arguments, and a table's takes a mapping.
            if not isinstance(first[0], ast.Dict):
                self._write([owner, *first])
        elif method == "extractall":
            self._unpack(first)
        elif writes_xml or method in _SAVING_METHODS:
            # An argument that is not spelled out may be a buffer or a stream.
            is_spelled_out = first and self._texts(first[0]) != [UNKNOWN]
            if is_spelled_out:
                self._write(first)

    def _unpack(self, arguments: list[ast.expr]) -> None:
        folders = ["."]
        if arguments:
            folders = self._texts(arguments[0])
        for folder in folders:
            self.effects.append(Unnamed(os.path.join(self._folder, folder)))

    def _opens_to_write(self, node: ast.Call, mode_at: int) -> bool:
        for argument in node.args[mode_at : mode_at + 1] + _keyword(node, "mode"):
            for mode in self._texts(argument):
                letters = set(mode.partition(":")[0])
                if letters <= set("rwaxbt+") and letters & set("wax+"):
                    return True
        return False

    def _enter(self, function: ast.FunctionDef, arguments: list[ast.expr]) -> None:
        self._called.add(function.name)
        if function.name in self._running:
            return
        given = iter([self._texts(argument) for argument in arguments])
        outer = dict(self._variables)
        for parameter in function.args.args:
            self._variables[parameter.arg] = next(given, [UNKNOWN])
        self._running.add(function.name)
        for statement in function.body:
            self.visit(statement)
        self._running.remove(function.name)
        self._variables = outer

    def _run(self, node: ast.Call) -> None:
        command = node.args[0]
        folder = self._folder
        for cwd in _keyword(node, "cwd"):
            folder = os.path.join(folder, self._texts(cwd)[0])
        if isinstance(command, ast.Name):
            command = self._collections.get(command.id, command)
        if isinstance(command, ast.List | ast.Tuple):
            self.effects.append(Runs([self._texts(word)[0] for word in command.elts], folder))
        else:
            for text in self._texts(command):
                self.effects.append(Runs(["sh", "-c", text], folder))

    def _write(self, paths: list[ast.expr]) -> None:
        for path in paths:
            for text in self._texts(path):
                self.effects.append(Named(os.path.join(self._folder, text)))

    def _name(self, node: ast.expr) -> str:
        """The dotted name of a function, whichever way it was imported."""
        match node:
            case ast.Name(name):
                return self._imports.get(name, name)
            case ast.Attribute(owner, name):
                return f"{self._name(owner)}.{name}"
            case ast.Call(ast.Name("__import__"), [ast.Constant(str(module))]):
                return module
        return ""

    def _texts(self, node: ast.expr | None) -> list[str]:
        """What an expression may give, or a collection may hold. Never empty."""
        match node:
            case ast.Constant(str(text)):
                return [text]
            case ast.Name(name):
                return self._variables.get(name, [UNKNOWN])
            case ast.List(items) | ast.Tuple(items) | ast.Set(items) | ast.Dict(items) if items:
                found = []
                for item in items:
                    found += self._texts(item)
                return found
            case ast.JoinedStr(parts):
                return self._joined(parts, as_path=False)
            case ast.FormattedValue(value):
                return self._texts(value)
            case ast.BinOp(left, ast.Add() | ast.Div() as operator, right):
                return self._joined([left, right], as_path=isinstance(operator, ast.Div))
            case ast.Subscript(owner, ast.Constant(int(at))) if self._name(owner) == "sys.argv":
                return self._argv[at : at + 1] or [UNKNOWN]
            case ast.Subscript(owner, ast.Slice()) if self._name(owner) == "sys.argv":
                return self._argv[1:] or [UNKNOWN]
            case ast.Subscript(owner) if self._texts(owner) == [TEMPORARY]:
                return [TEMPORARY]
            case ast.Attribute(owner, "parent"):
                return [os.path.dirname(text) or "." for text in self._texts(owner)]
            case ast.Attribute(owner, "name") if self._texts(owner) == [TEMPORARY]:
                return [TEMPORARY]
            case ast.Call():
                return self._returned(node)
        return [UNKNOWN]

    def _returned(self, node: ast.Call) -> list[str]:
        name = self._name(node.func)
        if name.startswith("tempfile."):
            return [TEMPORARY]
        if name in _JOINING:
            return self._joined(node.args, as_path=True)
        if name in ("sorted", "list", "set", "glob.glob", "glob.iglob") and node.args:
            return self._texts(node.args[0])
        if name.endswith(("Path.cwd", "os.getcwd")):
            return ["."]
        if name.endswith("Path.home"):
            return [os.path.expanduser("~")]
        if name == "os.listdir":
            return [ANY_FILE]
        if not isinstance(node.func, ast.Attribute):
            return [UNKNOWN]
        owner = node.func.value
        match node.func.attr:
            case "resolve" | "absolute" | "expanduser":
                return self._texts(owner)
            case "joinpath" | "glob":
                return self._joined([owner, *node.args], as_path=True)
            case "rglob" | "iterdir":
                pattern = self._joined(node.args, as_path=False)[0]
                return [f"{folder}/{ANY_FILE}{ending(pattern)}" for folder in self._texts(owner)]
            case "with_suffix" | "with_name":
                return [os.path.join(os.path.dirname(path), UNKNOWN) for path in self._texts(owner)]
        return [UNKNOWN]

    def _joined(self, parts: list[ast.expr], as_path: bool) -> list[str]:
        found = []
        for texts in islice(product(*map(self._texts, parts)), _MOST_VALUES):
            if sum(map(len, texts)) > _MOST_NODES:
                found.append(UNKNOWN)  # No path is that long, and it could keep doubling.
            elif as_path:
                found.append(os.path.join("", *texts).replace("~/", _home(), 1) or ".")
            else:
                found.append("".join(texts))
        return found


def _home() -> str:
    return os.path.expanduser("~/")


def _keyword(node: ast.Call, name: str) -> list[ast.expr]:
    return [keyword.value for keyword in node.keywords if keyword.arg == name]
