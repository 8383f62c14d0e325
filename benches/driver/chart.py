"""A row for each family and a dot for each workload: its speed over its fastest peer's."""

from html import escape
from math import log

from report import figure

WIDTH, TOP, ROW, DOTS_LEFT, DOTS_WIDTH = 900, 60, 46, 320, 520
TITLE = "How many times as fast as the fastest peer"
STYLE = (
    "text{font:13px sans-serif;fill:#1f2328}.bold{font-weight:bold}.note{fill:#59636e}"
    ".tick{fill:#59636e;text-anchor:middle}.before{text-anchor:end}.grid{stroke:#d1d9e0}"
    ".even{stroke:#1f2328}circle{fill-opacity:.65}.faster{fill:#0969da}.slower{fill:#e16f24}"
)


def chart(cpu: str, rows: list[tuple[str, str, dict[str, float]]]) -> str:
    """Each row is a title, its peers, and the speedup of each workload."""
    ratios = [ratio for *_, speedups in rows for ratio in speedups.values()]
    lowest, highest, bottom = min(0.5, *ratios), max(20, *ratios), TOP + ROW * len(rows)

    def x(ratio: float) -> float:
        return round(DOTS_LEFT + DOTS_WIDTH * log(ratio / lowest, highest / lowest), 1)

    parts = [
        _text(12, 24, "bold", TITLE),
        _text(12, 44, "note", f"A dot for each workload. {cpu}."),
    ]
    for tick in (0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500):
        if lowest <= tick <= highest:
            kind = "even" if tick == 1 else "grid"
            parts.append(f'<path d="M{x(tick)} {TOP}V{bottom}" class="{kind}"/>')
            parts.append(_text(x(tick), bottom + 16, "tick", f"{tick}x"))
    for row, (title, peers, speedups) in enumerate(rows):
        middle, ranked = TOP + ROW * (row + 0.5), sorted(speedups.items(), key=lambda it: it[1])
        parts += [_text(12, middle - 3, "bold", title), _text(12, middle + 13, "note", peers)]
        for number, (name, ratio) in enumerate(ranked):
            # The dots are staggered, so that close figures do not hide each other.
            place = f'cx="{x(ratio)}" cy="{middle + (0, -9, 9)[number % 3]}" r="4.5"'
            kind = "slower" if ratio < 1 else "faster"
            parts.append(f'<circle {place} class="{kind}"><title>{name}</title></circle>')
        worst, best = ranked[0][1], ranked[-1][1]
        parts.append(_text(x(worst) - 10, middle + 4, "before", f"{figure(worst)}x"))
        parts.append(_text(x(best) + 10, middle + 4, "note", f"{figure(best)}x"))
    size = f'viewBox="0 0 {WIDTH} {bottom + 28}" width="{WIDTH}"'
    head = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} role="img">',
        f"<title>{TITLE}</title>\n<style>{STYLE}</style>",
        '<rect width="100%" height="100%" fill="white"/>',
    ]
    return "\n".join([*head, *parts, "</svg>\n"])


def _text(x: float, y: float, kind: str, content: str) -> str:
    return f'<text x="{x:.1f}" y="{y}" class="{kind}">{escape(content)}</text>'
