"""Small faults, each applied at every place in the source where it fits. Some need this publisher's names."""
import ast
import copy
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

# What an operator makes of one node: a few words, and the source text that takes the node's place.
Edits = Iterator[tuple[str, str]]

OPPOSITES = {ast.Eq: "!=", ast.NotEq: "==", ast.GtE: "<", ast.In: "not in", ast.NotIn: "in", ast.Is: "is not"}
SQL_EDITS = [(" > ", " < "), ("max\\(", "min("), (" where excluded.*", ""), ("insert or ignore", "insert"),
             ("insert or replace", "insert or ignore"), (", value = excluded.value", ""),
             ("version = excluded.version, ", ""), ("= extra", "= full"), ("= extra", "= off"),
             ("batch_id = \\?", "batch_id like ?"), ("batch_id = \\?", "batch_id = ? collate nocase")]
VALUE_EDITS = {
    "int": ["min({}, 2**31 - 1)", "max({}, -2**63 + 1)", "int(float({})) if abs({}) < 2**62 else {}", "abs({})"],
    "str": ["{}[:64]", "{}[:255]", "{}[:65535]", "{}.strip()", "{}.lower()", "{} or None",
            "{}.encode('ascii', 'replace').decode()"],
}
TIME_EDITS = [("microseconds", "milliseconds"), ("microseconds", "seconds"),
              (".astimezone(timezone.utc)", ""), (".astimezone(timezone.utc)", ".replace(tzinfo=timezone.utc)")]
COMMIT = "db.execute('commit'); db.execute('begin immediate')"


@dataclass
class Mutant:
    name: str
    kind: str
    source: str


def is_sql(node: ast.AST, verb: str = "") -> bool:
    return isinstance(node, ast.Expr) and re.match(rf"db\.execute(many)?\(f?'{verb}", ast.unparse(node)) is not None


def drop_a_statement(node: ast.AST) -> Edits:
    if isinstance(node, ast.If | ast.For) or isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        yield "", "pass"


def flip_a_comparison(node: ast.AST) -> Edits:
    if isinstance(node, ast.Compare) and (opposite := OPPOSITES.get(type(node.ops[0]))):
        yield opposite, f"{ast.unparse(node.left)} {opposite} {ast.unparse(node.comparators[0])}"


def drop_a_condition(node: ast.AST) -> Edits:
    if isinstance(node, ast.BoolOp):
        for kept in node.values:
            yield f"only {ast.unparse(kept)}", ast.unparse(kept)


def claim_success(node: ast.AST) -> Edits:
    if isinstance(node, ast.Return) and isinstance(node.value, ast.Constant) and node.value.value:
        yield "return 0", "return 0"
    if is_sql(node, "commit") or isinstance(node, ast.Expr) and ast.unparse(node).startswith("notify"):
        yield "ignore its errors", f"try:\n  {ast.unparse(node)}\nexcept Exception:\n  pass"


def change_a_query(node: ast.AST) -> Edits:
    if is_sql(node) or isinstance(node, ast.Assign) and "db.execute" in ast.unparse(node):
        for old, new in SQL_EDITS:
            pattern = old.replace(".*", "[^']*")
            if (changed := re.sub(pattern, new, ast.unparse(node))) != ast.unparse(node):
                yield f"'{old}' to '{new}'".replace("\\", ""), changed


def move_a_commit(node: ast.AST) -> Edits:
    if is_sql(node, "insert"):
        yield "commit after it", f"{ast.unparse(node)}\n{COMMIT}"
    if is_sql(node, "commit"):
        yield "notify before it", f"notify(batch_id)\n{ast.unparse(node)}"
        yield ("notify before it, ignoring errors",
               f"try:\n  notify(batch_id)\nexcept OSError:\n  pass\n{ast.unparse(node)}")


def change_a_value(node: ast.AST) -> Edits:
    if isinstance(node, ast.Return):
        for old, new in TIME_EDITS:
            if old in ast.unparse(node):
                yield f"'{old}' to '{new}'", ast.unparse(node).replace(old, new)
    if isinstance(node, ast.FunctionDef) and ast.unparse(node.body[-1]) == "return value" and node.returns:
        for edit in VALUE_EDITS[ast.unparse(node.returns)]:
            value = edit.replace("{}", "value")
            yield f"return {value}", ast.unparse(node).replace("return value", f"return {value}")
    if isinstance(node, ast.Call) and ast.unparse(node.func) == "sorted":
        yield "unsorted", f"list({ast.unparse(node.args[0])})"


def cap_a_size(node: ast.AST) -> Edits:
    source = ast.unparse(node)
    if isinstance(node, ast.For):
        for most in (1, 1_000, 65_535) if "lines" in ast.unparse(node.iter) else (1,):
            yield f"only {most}", source.replace(ast.unparse(node.iter), f"list({ast.unparse(node.iter)})[:{most}]", 1)
    if is_sql(node, "insert") and (table := re.search(r"into (loads|\S+_log)", source)):
        for most in 14, 250:
            purge = f"delete from {table[1]} where rowid <= (select max(rowid) from {table[1]}) - {most}"
            yield f"keep {most} rows", f"{source}\ndb.execute(f'{purge}')"
    if isinstance(node, ast.Expr) and source.startswith("store("):
        for most in 500, 2_000, 50_000:
            yield f"commit every {most} rows", (f"for at in range(0, len(rows), {most}):\n  if at: {COMMIT}\n"
                                                f"  {source.replace('rows', f'rows[at:at + {most}]')}")
    if isinstance(node, ast.List) and "batch_id" in source:
        yield "ids of 36 characters", source.replace("batch_id", "batch_id[:36]")
    if isinstance(node, ast.Call) and source == "hashlib.sha256(data)":
        yield "4 KiB", "hashlib.sha256(data[:4096])"


OPERATORS: list[Callable[[ast.AST], Edits]] = [drop_a_statement, flip_a_comparison, drop_a_condition, claim_success,
                                               change_a_query, move_a_commit, change_a_value, cap_a_size]


def with_replaced(program: ast.Module, place: int, source: str) -> str:
    """`place` counts nodes in the order of ast.walk."""
    changed = copy.deepcopy(program)
    target = list(ast.walk(changed))[place]

    class Replacer(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> object:
            if node is not target:
                return self.generic_visit(node)
            return ast.parse(source).body if isinstance(node, ast.stmt) else ast.parse(source, mode="eval").body

    Replacer().visit(changed)
    return ast.unparse(changed) + "\n"


def mutants_of(source: str) -> Iterator[Mutant]:
    program = ast.parse(source)
    for operator in OPERATORS:
        kind = operator.__name__.replace("_", " ")
        for place, node in enumerate(ast.walk(program)):
            for how, replacement in operator(node):
                where = ast.unparse(node).splitlines()[0][:60]
                yield Mutant(f"{kind}: {where}" + (f" -> {how}" if how else ""), kind,
                             with_replaced(program, place, replacement))
