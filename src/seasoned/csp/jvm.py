"""The Java machine of this process, with ACE's jar on its path."""

from __future__ import annotations

import zipfile
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from seasoned.errors import InputError, SolverError, missing_extra, need_extra

JAVA_OPTIONS = (
    *("-XX:+UseSerialGC", "-XX:MaxRAMPercentage=50"),
    "-XX:+DisableExplicitGC",  # JPype would pause the search for a full collection whenever Python has one.
    *("-XX:-UsePerfData", "-XX:+SuppressFatalErrorMessage"),  # A process that is killed leaves no files.
    "--add-opens=java.base/java.lang=ALL-UNNAMED",
)
# Where a table of supports has one row fewer than its variables have tuples, ACE keeps only a ban on the first tuple
# that it misses there. If a row holds a `*`, that may be an allowed one, and it proves a wrong optimum. No option
# governs this, only the constant `recognizeNogoods = true`, whose bytecode this is.
RECOGNIZING, NOT_RECOGNIZING = bytes.fromhex("0436061506 99016e"), bytes.fromhex("0336061506 99016e")


@cache
def locate() -> Path:
    """ACE's jar, once it is clear that it can run. Importing pycsp3 would make it compile the user's script."""
    jpype = need_extra("jpype", "csp")
    try:
        jpype.getDefaultJVMPath()
    except jpype.JVMNotFoundException:
        raise InputError(
            "This needs Java 11 or later. Install it (apt install default-jre-headless), or set JAVA_HOME."
        ) from None
    package = find_spec("pycsp3")
    jar = Path(package.origin).parent / "solvers/ace/ACE-2.6.jar" if package and package.origin else None
    if not jar or not jar.is_file():
        raise missing_extra("ACE from pycsp3 2.6", "csp")
    return jar


@cache
def java(name: str) -> Any:
    """A Java class."""
    import jpype

    if not jpype.isJVMStarted():
        jpype.startJVM(*JAVA_OPTIONS, classpath=[str(locate())], convertStrings=True)
        _keep_tables_whole()
    return jpype.JClass(name)


@cache
def field(owner: str, name: str) -> Any:
    """The handle of a field that is private or final."""
    handle = java(owner).class_.getDeclaredField(name)
    handle.setAccessible(True)
    return handle


def _keep_tables_whole() -> None:
    """Load ACE's class of problems with that constant set to false. The jar stays as it is."""
    with zipfile.ZipFile(locate()) as jar:
        code = jar.read("problem/Problem.class")
    if code.count(RECOGNIZING) != 1:
        raise SolverError(f"{locate()} is not the ACE that pycsp3 2.6 is released with. Install pycsp3 again.")
    import jpype

    loader, integer = java("java.lang.ClassLoader"), java("java.lang.Integer")
    define = loader.class_.getDeclaredMethod("defineClass", jpype.JByte[:], integer.TYPE, integer.TYPE)
    define.setAccessible(True)
    mended = jpype.JByte[:](code.replace(RECOGNIZING, NOT_RECOGNIZING))
    define.invoke(loader.getSystemClassLoader(), mended, integer(0), integer(len(code)))
