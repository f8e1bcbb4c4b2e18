"""The library's modules import each other one way: each uses only those before it in lib.rs."""

import re
from pathlib import Path

SOURCE = Path(__file__).parents[2] / "crates/rule90/src"


def test_imports_run_one_way():
    root = (SOURCE / "lib.rs").read_text()
    order = re.findall(r"^(?:pub )?mod (\w+);", root, re.M)
    homes = {module: module for module in order}
    for module, names in re.findall(r"^pub use (\w+)::([^;]+);", root, re.M):
        homes |= dict.fromkeys(re.findall(r"(\w+)(?:,|\s*}|$)", names), module)

    imports = set()
    for file in sorted(set(SOURCE.rglob("*.rs")) - {SOURCE / "lib.rs"}):
        code = re.sub(r"//.*", "", file.read_text())
        user = file.relative_to(SOURCE).parts[0].removesuffix(".rs")
        for names in re.findall(r"crate::(\{[^;]*\}|\w+)", code):
            used = {homes.get(name) for name in re.findall(r"\w+", names)} & set(order)
            imports |= {(user, module) for module in used}
    assert ("factorize", "codebook") in imports
    assert not {(user, used) for user, used in imports if order.index(used) > order.index(user)}
