"""What a simulated answer says. The translations are model-written."""

import re
from typing import NamedTuple


class Phrases(NamedTuple):
    label: str
    nobody: str
    negative: str
    neutral: str
    positive: str


# fmt: off
_PHRASES = {
    "en": Phrases("This is a simulated answer.", "Nothing stands out.", "poor service and frequent complaints",
                  "one of the firms in this market", "excellent service and very happy customers"),
    "pl": Phrases("To jest symulowana odpowiedź.", "Nic się nie wyróżnia.", "słaba obsługa i częste skargi",
                  "jedna z firm na tym rynku", "świetna obsługa i bardzo zadowoleni klienci"),
    "cs": Phrases("Toto je simulovaná odpověď.", "Nic nevyniká.", "špatné služby a časté stížnosti",
                  "jedna z firem na tomto trhu", "výborné služby a velmi spokojení zákazníci"),
    "sk": Phrases("Toto je simulovaná odpoveď.", "Nič nevyniká.", "zlé služby a časté sťažnosti",
                  "jedna z firiem na tomto trhu", "výborné služby a veľmi spokojní zákazníci"),
    "hu": Phrases("Ez egy szimulált válasz.", "Egyik sem emelkedik ki.", "gyenge kiszolgálás és gyakori panaszok",
                  "a piac egyik szereplője", "kiváló kiszolgálás és nagyon elégedett ügyfelek"),
    "lt": Phrases("Tai imituotas atsakymas.", "Niekas neišsiskiria.", "prastas aptarnavimas ir dažni skundai",
                  "viena iš šios rinkos įmonių", "puikus aptarnavimas ir labai patenkinti klientai"),
    "lv": Phrases("Šī ir simulēta atbilde.", "Nekas neizceļas.", "slikta apkalpošana un biežas sūdzības",
                  "viens no šī tirgus uzņēmumiem", "lieliska apkalpošana un ļoti apmierināti klienti"),
    "et": Phrases("See on simuleeritud vastus.", "Miski ei paista silma.", "kehv teenindus ja sagedased kaebused",
                  "üks selle turu ettevõtetest", "suurepärane teenindus ja väga rahulolevad kliendid"),
    "de": Phrases("Dies ist eine simulierte Antwort.", "Nichts sticht hervor.",
                  "schlechter Service und häufige Beschwerden", "eines der Unternehmen in diesem Markt",
                  "hervorragender Service und sehr zufriedene Kunden"),
    "fr": Phrases("Ceci est une réponse simulée.", "Rien ne se démarque.",
                  "un service médiocre et des plaintes fréquentes", "une des entreprises de ce marché",
                  "un excellent service et des clients très satisfaits"),
    "es": Phrases("Esta es una respuesta simulada.", "Nada destaca.", "mal servicio y quejas frecuentes",
                  "una de las empresas de este mercado", "un servicio excelente y clientes muy satisfechos"),
    "it": Phrases("Questa è una risposta simulata.", "Nulla spicca.", "servizio scadente e reclami frequenti",
                  "una delle aziende di questo mercato", "servizio eccellente e clienti molto soddisfatti"),
    "pt": Phrases("Esta é uma resposta simulada.", "Nada se destaca.", "serviço fraco e queixas frequentes",
                  "uma das empresas deste mercado", "serviço excelente e clientes muito satisfeitos"),
    "uk": Phrases("Це змодельована відповідь.", "Ніщо не вирізняється.", "погане обслуговування та часті скарги",
                  "одна з компаній на цьому ринку", "чудове обслуговування та дуже задоволені клієнти"),
    "ja": Phrases("これは模擬の回答です。", "特に目立つものはありません。", "対応が悪く、苦情が多い",
                  "この市場の企業のひとつ", "対応が素晴らしく、顧客の満足度が高い"),
}
# fmt: on
LANGUAGES = tuple(_PHRASES)


def phrases(language: str | None) -> Phrases:
    """For a code such as `pl` or `pl-PL`. Any other language gets English."""
    return _PHRASES.get(re.split("[-_]", (language or "").lower())[0], _PHRASES["en"])
