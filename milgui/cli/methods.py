"""`milgui methods`."""

from argparse import ArgumentParser, Namespace

from engine.methods.contract.method import Method
from engine.methods.registry import DEFAULT_METHOD, METHODS, families
from engine.methods.resolving import package_of, resolve_method
from engine.runtime.parameters import Parameter
from .layout import paragraph, section


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", nargs="?", help="as --method takes it")
    parser.set_defaults(handler=_methods)


def _methods(arguments: Namespace) -> int:
    if arguments.name is None:
        print(_listing())
    else:
        print(_description(resolve_method(arguments.name).method))
    return 0


def _listing() -> str:
    column = max(map(len, METHODS)) + 4
    parts = [
        section(family, [(each.name, _use(each)) for each in methods], column)
        for family, methods in families().items()
    ]
    advice = (
        f"Choose one with --method NAME; the default is {DEFAULT_METHOD}. "
        "`milgui methods NAME` says what it does, and lists its settings."
    )
    return "\n\n".join([*parts, paragraph(advice)])


def _use(method: Method) -> str:
    package = package_of(method)
    return (method.use or method.help) + (f" (From {package}.)" if package else "")


def _description(method: Method) -> str:
    facts = [("What it does", method.help), ("When to use it", method.use)]
    facts += [("It predicts", ", ".join(method.targets)), ("Plug-in from", package_of(method))]
    if method.is_reconstruction:
        facts.append(("Note", "Its formulas were inferred from the paper's abstract."))
    about = section(f"{method.title} ({method.family})", [row for row in facts if row[1]], 18)
    return f"{about}\n\n{settings_section(method)}"


def settings_section(method: Method) -> str:
    if not method.parameters:
        return f"{method.name} has no settings."
    rows = [(_as_typed(each), _explained(each)) for each in method.parameters]
    return section(f"settings of {method.name}", rows)


def _as_typed(parameter: Parameter) -> str:
    if not parameter.flags:
        return f"--set {parameter.name}=VALUE"
    if parameter.kind is bool:
        return ", ".join(flag.replace("--", "--[no-]", 1) for flag in parameter.flags)
    value = "|".join(dict(parameter.choices)) or ("TEXT" if parameter.kind is str else "N")
    return f"{', '.join(parameter.flags)} {value}"


def _explained(parameter: Parameter) -> str:
    notes = [f"default: {default_in_words(parameter)}"]
    if parameter.flags and f"--{parameter.name.replace('_', '-')}" not in parameter.flags:
        notes.append(f"called {parameter.name} in Python")
    return f"{parameter.help} ({'; '.join(notes)})"


def default_in_words(parameter: Parameter) -> str:
    default = parameter.default
    if parameter.kind is bool:
        return "yes" if default else "no"
    if default is None and parameter.kind is not object:
        return "automatic"
    return f"{default:g}" if isinstance(default, float) else str(default)
