"""Fails if anything of the released Rust interface has gone or changed. Additions are allowed.

    rust_api.py DOCS            checks the crate whose rustdoc pages are in the folder DOCS
    rust_api.py DOCS --freeze   makes it the released one

rustdoc's wording changes between releases, so the pages come from tools/oldest-rust.
"""

import argparse
import html
import re
import sys
from collections.abc import Iterator
from pathlib import Path

RELEASED = Path(__file__).with_name("rust_api.txt")
# A variant or an impl (h3), a member of an impl (h4), or a field (span).
SIGNATURE = re.compile(r'<(h3|h4|span) (?:class="code-header"|id="[^"]*field\.)[^>]*>(.*?)</\1>')


def plain(markup: str) -> str:
    """A signature on one line, without what a caller cannot see: names of parameters, and `mut`."""
    text = " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())
    text = text.replace("( ", "(").replace(", )", ")").replace(" ⓘ", "").strip("§, ")
    return re.sub(r"(?<=[( ])(mut )?[a-z_]\w*: ", "", text) if "fn " in text else text


def declaration(page: str) -> str:
    """The whole of it where a new member would break a caller, and otherwise its first line."""
    text = plain(page.split('<pre class="rust item-decl">')[1].split("</pre>")[0])
    text = re.sub(r"Show \w+ \w+ ", "", text)
    if text.startswith("#[non_exhaustive]") or "/* private fields */" in text:
        return re.split(r" ?[{(]", text)[0]
    return text.split("// Provided")[0].removesuffix("}").strip()


def facts(path: Path) -> Iterator[str]:
    page = path.read_text().replace("\n", " ")
    if "item-decl" not in page:
        return
    yield declaration(page)
    block = ""
    for tag, markup in SIGNATURE.findall(page.split('id="blanket-implementations"')[0]):
        text = plain(markup)
        if tag == "h3":
            if text.startswith("impl"):
                # Whether it names its lifetimes is its own affair.
                text = re.sub(r"(?<!&)'(?!static)\w+(, )?", "", text).replace("<>", "")
            block = text
        if " for " in block:
            # A trait's methods follow from the trait. Freeze is unstable, and gaining a trait is fine.
            if not re.search(r"\bfn |!\w+ for|Freeze for", text):
                yield text if tag == "h3" else f"{block}: {text}"
        elif tag != "h3" or not text.startswith("impl"):
            yield text if tag == "h3" or not block else f"{block}: {text}"


def interface(docs: Path) -> set[str]:
    reexports = re.findall(r"<code>(pub use .*?)</code>", (docs / "index.html").read_text())
    pages = {path: path.relative_to(docs).with_suffix("") for path in docs.rglob("*.*.html")}
    items = {f"{name}  {fact}" for path, name in pages.items() for fact in facts(path)}
    return items | set(map(plain, reexports))


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("docs", type=Path)
    parser.add_argument("--freeze", action="store_true")
    arguments = parser.parse_args()
    current = interface(arguments.docs)
    if arguments.freeze:
        RELEASED.write_text("".join(f"{line}\n" for line in sorted(current)))
    released = RELEASED.read_text().splitlines()
    lost = [line for line in released if line not in current]
    print(
        *lost, f"{len(lost)} of {len(released)} released Rust items are gone or changed.", sep="\n"
    )
    return int(bool(lost))


if __name__ == "__main__":
    sys.exit(main())
