"""What people call a row or column of totals. A name is a hint: the numbers have to agree."""

from __future__ import annotations

import re

from eckart._io.tables.identifier_names import as_words

_TOTAL = (
    "(sub|grand)?tota+l[est]?|totals|totaux|sums?|summe|gesamt|insgesamt|zwischensumme|somme|suma"
    "|soma|somma|summa|razem|celkem|összesen|toplam|yhteensä|итого|всего|сумма|σύνολο|合计|合計"
    "|总计|總計|小计|小計|합계|σ"  # noqa: RUF001
)
_AVERAGE = (
    "averages?|avg|means?|median|mittelwert|mittel|durchschnitt|moyenne|médiane|media|média|mediana"
    "|promedio|gemiddelde|medelvärde|gennemsnit|keskiarvo|średnia|průměr|átlag|ortalama|среднее"
    "|медиана|平均|平均值|平均値|평균"
)
# These are also the names of people, places and things.
_OTHER = (
    "all|overall|world|ensemble|s ?d|std|st ?dev|std ?dev|standard (deviation|error)|deviation"
    "|stabw|standardabweichung|écart type|desviación|var|variance|sem?|r?sd|cv|min|max|minimum"
    "|maximum|range|n|count|q[13]|iqr"
)
_PLAINLY_TOTAL = re.compile(f"(grand |column )?({_TOTAL})( général| general| geral)?")
_PLAINLY_AVERAGE = re.compile(f"(overall |grand )?({_AVERAGE})")
_CONTAINED = re.compile(rf"\b({_TOTAL}|{_AVERAGE})\b")
_QUARTILES = ("25%", "50%", "75%")
_SHORT = re.compile(_OTHER)


def is_summary_word(label: str) -> bool:
    """Whether a label could name a summary, as "Max" and "Total Europe" could."""
    words = as_words(label)
    return bool(_CONTAINED.search(words) or _SHORT.fullmatch(words) or label in _QUARTILES)


def plainly_names_total(label: str) -> bool:
    return bool(_PLAINLY_TOTAL.fullmatch(as_words(label)))


def plainly_names_summary(label: str) -> bool:
    """Whether a label is a word for a total or an average, and nothing else."""
    return plainly_names_total(label) or bool(_PLAINLY_AVERAGE.fullmatch(as_words(label)))
