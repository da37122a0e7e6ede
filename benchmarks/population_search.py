"""A `search` that knows two facts, for TOOL_FILES: real-model runs with it do not depend on the web."""

from core import tool

FACTS = {
    ("北京", "beijing"): ("北京常住人口为2184万。", "Beijing has a population of 21.84 million."),
    ("上海", "shanghai"): ("上海常住人口为2487万。", "Shanghai has a population of 24.87 million."),
}


@tool
def search(query: str) -> str:
    """Search the web."""
    chinese = not query.isascii()
    found = [texts[0 if chinese else 1] for names, texts in FACTS.items() if any(n in query.lower() for n in names)]
    return " ".join(found) or ("没有结果。" if chinese else "No results.")
