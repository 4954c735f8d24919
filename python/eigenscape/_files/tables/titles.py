"""What the titles of columns say about their roles."""

import re
from collections.abc import Sequence

from ..matrix_file import listed


def _words(pattern: str) -> re.Pattern[str]:
    """A space stands for any joint between words, or none."""
    return re.compile(pattern.replace(" ", r"[\s_.-]?"), re.IGNORECASE)


_TAIL = "(?: node)?(?: id| name| no)?"
_NODE = "(?:node|vertex|id) "
_SOURCE = _words(
    f"(?:source|src|from|row|sender|origin|follower|citing|parent|winner){_TAIL}|{_NODE}(?:1|a|from)"
)
_TARGET = _words(
    "(?:target|tgt|dst|dest|destination|to|col|column|receiver|recipient|followee|cited|child|"
    f"loser){_TAIL}|{_NODE}(?:2|b|to)"
)
_PEOPLE = (
    "user|customer|author|actor|person|member|student|reviewer|patient|"
    "employee|friend|follower|contact|manager|u(?=id)"
)
_OBJECTS = (
    "drug|doc|document|item|movie|film|product|book|paper|group|tag|song|track|artist|page|word|"
    "term|event|course|game|gene|disease|plant|pollinator|site|species|business|club|company|"
    "article|anime|joke|video|isbn|asin|[im](?=id)"
)
THING = _words(f"(?:{_PEOPLE}|{_OBJECTS})s?{_TAIL}")
WEIGHT = _words("(?:edge )?(?:weights?|values?)")
AMOUNT = _words(".*(?:rating|score|stars|count|amount|strength|weight|value)s?|w|wt|val|n|freq")
ROW_NUMBER = _words("|unnamed: 0(?:\\.\\d)?|index|#|row names?|row\\.names")
TIME = _words(
    "year|date|datetime|(?:unix )?time(?: stamp)?|ts|t|when|created|"
    "updated|modified|season|month|week|day|hour|"
    ".*[_.-](?:at|date|time|timestamp)"
)
ID = _words(
    r"(?:.*[\s_.-])?id|id(?:\.| no\.?| nr\.?| number| ref)|(?-i:.*[a-z]I[dD])|"
    "(?:sample|row|cell|subject|patient|gene|entrez|object|e)id|entrez|id_.*|.*\\s#|sr?\\.? no\\.?"
)
ABOUT_A_LINE = _words("(?:edge )?(?:key|label|type)")
LABEL = _words(
    f"{ROW_NUMBER.pattern}|{ID.pattern}|year|"
    "(?:.*[_.-])?date|when|datetime|time stamp|gene|n[or]\\."
)
CORNER = _words(
    f"{LABEL.pattern}|(?:{_PEOPLE}|{_OBJECTS}|no|strain|run|trial|record|step|"
    "frame|epoch|iteration|"
    "sample|subject|node|row|obs|observation|case|cell|probe|"
    "country|region|state|city|station|participant|respondent|name|label|code|nr|idx|key)"
    "(?: id| name| no\\.?| nr| number| code)?"
)
"""What heads a first column of names."""
CHROMOSOME = _words(
    "#?(?:gene )?(?:chr|chrom|chromosome(?:/scaffold)?|scaffold|contig|seqnames?)(?: name)?"
)
LOCUS = _words(
    "(?:gene |tx |chrom |exon |transcript |effective |eff )?"
    "(?:start|begin|end|stop|tss|tes|from|to|length|width|strand)"
    "(?: pos| position| \\(bp\\))?|pos|position|bp|cm"
)
GENE = _words("(?:gene|transcript|target|ensembl|feature)s?(?: gene)?(?: id| name| symbol)?|symbol")


def places_of(pattern: re.Pattern[str], titles: Sequence[str]) -> list[int]:
    return [j for j, title in enumerate(titles) if len(title) < 100 and pattern.fullmatch(title)]


def endpoints(titles: Sequence[str]) -> list[int]:
    """The two columns of a header such as 'source,target', or none."""
    ends = places_of(_SOURCE, titles)[:1] + places_of(_TARGET, titles)[:1]
    lists_nodes = sum(bool(re.match(r"(?i)(node|vertex|id).?\w$", title)) for title in titles) > 2
    return ends if len(ends) == 2 and not (lists_nodes or places_of(CHROMOSOME, titles)) else []


def names_positions(titles: Sequence[str]) -> bool:
    """Whether this is a header such as 'row,col,value'."""
    return len(titles) > 2 and [titles[j][:3].lower() for j in endpoints(titles)] == ["row", "col"]


def sides(titles: Sequence[str]) -> list[int]:
    """The two columns of a header such as 'user,item', which names two kinds of things."""
    found = places_of(THING, titles)[:2]
    named = [titles[j] for j in found]
    return found if len(set(map(stem, named))) == 2 and not are_people(named) else []


def are_people(titles: Sequence[str]) -> bool:
    return all(re.match(_PEOPLE, title, re.IGNORECASE) for title in titles)


def are_paired(one: str, other: str) -> bool:
    """Such as 'gene1' and 'gene2', or 'i' and 'j'."""
    return (one != other and stem(one) == stem(other)) or (one + other).lower() in ("uv", "ij")


def subject(title: str) -> str:
    """'user' for 'User' and 'user_id'."""
    return re.sub(r"(?<=.)[ _.-]?id$", "", title.casefold())


def stem(title: str) -> str:
    """'gene' for 'Gene 1', 'geneB' and 'gene_id'."""
    return re.sub(r"[ _.-]?(?:id|name)?[ _.-]?[12ab]?$", "", title[:100].lower(), count=1)


def likely_weights(titles: Sequence[str], numeric: Sequence[int]) -> list[int]:
    """Those of these columns whose titles fit best. Ids and times never do."""
    patterns = (ROW_NUMBER, ID, TIME, ABOUT_A_LINE)
    others = [j for j in numeric if not any(places_of(p, [titles[j] or "?"]) for p in patterns)]
    named = ([j for j in others if places_of(p, [titles[j]])] for p in (WEIGHT, AMOUNT))
    return next(filter(None, named), others)


def find_columns(wanted: Sequence[str], titles: Sequence[str], count: int) -> list[int]:
    """Each is a title, a number from 1, or a range of numbers such as 3-6 or 3-."""
    places = {title.casefold(): j for j, title in enumerate(titles)}
    places |= {title: j for j, title in reversed(list(enumerate(titles)))}
    found: list[int] = []
    for word in wanted:
        span = re.fullmatch(r"(\d{1,9})(-\d{0,9})?", word)
        last = span and int((span[2] or f"-{span[1]}")[1:] or count)
        if word in places or word.casefold() in places:
            found.append(places[word if word in places else word.casefold()])
        elif span and last and 1 <= int(span[1]) <= last <= count:
            found += range(int(span[1]) - 1, last)
        else:
            choices = f"{listed(titles, 12)}, or " if any(titles) else ""
            raise ValueError(f"it has no column {word!r}. Choose from {choices}1 to {count:,}.")
    return list(dict.fromkeys(found))
