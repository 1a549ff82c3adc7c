# ruff: noqa: RUF001
"""How models say that they don't know something. A phrase matches at the start of a word; "$" also ends the word."""

from functools import cache
from itertools import product


def _phrases(*lines: str) -> tuple[str, ...]:
    return tuple(phrase.strip().replace("$", " ") for line in lines for phrase in line.split(","))


def _joined(*choices: str) -> str:
    return ",".join(" ".join(" ".join(words).split()) for words in product(*(each.split(",") for each in choices)))


_I_DO_NOT = (
    _joined("i,we,i really,i currently,i still", "don't,do not,didn't,did not") + ",i don't really,i don't actually"
)
_I_CANNOT = (
    _joined("i,we", "can't,cannot,couldn't,could not") + ",unable to,not able to,wasn't able to,haven't been able to"
)

# The speaker doesn't know: enough in itself.
IGNORANCE = _phrases(
    _joined(_I_DO_NOT, "know$,recogni"),
    _joined("i'm,i am", "not,not really,not specifically,not very", "familiar,aware of"),
    _joined("i'm,i am", "unfamiliar,unaware of,not sure what,not sure who,not sure which"),
    _joined("i've never,i have never,i never,i haven't,i have not,i've not", "heard,come across,encountered"),
    "i know nothing,i know little,i have no idea,unknown to me,unfamiliar to me,not familiar to me,not known to me",
    "ring a bell,ring any bells,not in my training,not in my knowledge,t appear in my",
    _joined("doesn't,does not", "seem to,appear to", "exist,be a real,be a known,be a recogni"),
    "nie znam$,nic nie wiem,nie wiem nic,nie słyszał,nie kojarzę,nie jest mi znan,nic mi nie wiadomo,nie wiem czym",
    "neznám$,nic nevím,nevím nic,neslyšel jsem,jsem neslyšel,nikdy neslyšel,není mi znám,mi není znám",
    "nepoznám$,nič neviem,neviem nič,nepočul som,som nepočul,nikdy nepočul,nie je mi znám",
    "nem ismerem,nem ismerek,nem hallottam,nem tudok semmit,semmit sem tudok,nincs tudomásom,nem ismert számomra",
    "nežinau,nepažįstu,nesu girdėj,negirdėjau,nesu susipažin,man nežinom,man nėra žinom",
    "nezinu$,nepazīstu,neesmu dzirdēj,man nav zinām,man nav pazīstam",
    "ma ei tea$,ei tea ma$,ei tea midagi,ma ei tunne,ei tunne ma$,ei ole kuulnud,pole kuulnud,ole mulle tuttav",
    "en tunne$,en tiedä,en ole kuullut,ole minulle tuttu",
    "kenne ich nicht,kenne ich leider nicht,ich kenne kein,mir nicht bekannt,mir leider nicht bekannt,mir unbekannt",
    "weiß ich nichts,ich weiß nichts,weiß ich leider nichts,ich weiß leider nichts,sagt mir nichts,noch nie von",
    "mir nichts bekannt,mir leider nichts,nie gehört,nie jestem zaznajomion,nie mam pojęcia,nie rozpoznaję",
    "nic nenašel,nic jsem nenašel,nič som nenašiel,nič nenašiel,nieko neradau,ei tea ma midagi,pole mulle tuttav",
    "ken ik niet,ik ken geen,ik weet niets,weet ik niets,ik ben niet bekend,nooit van$,nooit gehoord",
    "jag känner inte till,känner jag inte till,jag vet inget,jag vet ingenting,aldrig hört",
    "jeg kender ikke,jeg kjenner ikke,jeg ved intet,jeg vet ingenting,aldrig hørt,aldri hørt",
    "je ne connais,je ne sais rien,jamais entendu parler,m'est inconnu,ne me dit rien",
    "no conozco,no sé nada,desconozco,nunca he oído,no he oído,no estoy familiarizad,no reconozco",
    "não conheço,não sei nada,desconheço,nunca ouvi,não estou familiarizad",
    "non conosco,non so nulla,non so niente,mai sentito parlare",
    "nu cunosc$,nu știu nimic,nu am auzit,ne poznajem,ne poznam$,ne znam ništa,nisam čuo,nisam upoznat,ne vem nič",
    "bilmiyorum,tanımıyorum,duymadım,bilgim yok,bilgim bulunm,bilgi sahibi değilim,bilgiye sahip değilim",
    "не знаю$,не слышал,мне не извест,мне неизвест,мне ничего не извест,я не знаком,мне не знаком,мне незнаком",
    "не чув$,мені не відом,мені невідом,мені нічого не відом,не познавам,не знам$,δεν γνωρίζω,δεν ξέρω,δεν έχω ακούσει",
    "知りません,存じません,存じ上げません,聞いたことがありません,分かりません,わかりません",
    "不了解,不太了解,不熟悉,我不知道,没听说过,没有听说过,沒聽說過,一无所知,모릅니다,모르겠,알지 못,들어본 적이 없",
)
# The speaker lacks something: a disclaimer if that is information, or the brand itself.
LACK = _phrases(
    _joined(_I_DO_NOT, "have,find,see$,seem to have"),
    _joined(_I_CANNOT, "find,locate,verify,identify,provide,confirm"),
    "i don't currently have,i do not currently have,i have no$,i found no,i see no$,i lack$,i haven't found",
    "i have not found,i've found no,i have little,i have limited,i could find no,i can find no",
    "nie mam$,nie posiadam,nie znalazł,nie dysponuję,nie mogę znaleźć,nie udało mi się,nie jestem w stanie znaleźć",
    "nemám$,nenašel,nenašla,nenalezl,nemohu najít,nepodařilo se mi,nedisponuj,nenašiel,nepodarilo sa mi,neviem nájsť",
    "nem találtam,nem találok,nem rendelkezem,nem sikerült,nem áll rendelkezésemre,nincs információm,nincsenek inform",
    "neturiu,neradau,nepavyko rasti,negaliu rasti,nerandu,man nav$,neatradu,nevaru atrast,nevarēju atrast",
    "neizdevās atrast,manā rīcībā nav,mul ei ole,mul pole,mul puudu,ei leidnud,ei leia$,ei ole mul$,pole mul$",
    "puudub mul$,ei õnnestunud,minulla ei ole,en löytänyt,en löydä",
    "ich habe kein,ich habe leider kein,habe ich kein,habe ich leider kein,ich konnte kein,konnte ich kein",
    "ich konnte leider,konnte ich leider,ich finde kein,finde ich kein,ich konnte nichts,konnte ich nichts",
    "mir liegen kein,liegen mir kein,liegen mir leider,mir liegen leider",
    "ik heb geen,heb ik geen,ik kon geen,ik kan geen,jag har ing,jag har inte,jag hittade in,jag kunde inte hitta",
    "jag hittar in,jeg har ingen,jeg har ikke,jeg kunne ikke fin,jeg fandt i,jeg fant i,jeg finner i",
    "je n'ai$,je ne dispose,je ne trouve,no tengo,no encontré,no he encontrado,no dispongo,no pude encontrar",
    "no encuentro,no he podido encontrar,no cuento con,não tenho,não encontrei,não consegui,não disponho,não possuo",
    "non ho$,non dispongo,non trovo,non sono riuscit,nu am$,nu dețin,nisam pronaš,nisam naš,nimam$,nisem našel",
    "bulamadım,ulaşamadım,bulamıyorum,у меня нет,не нашёл,не нашла,не удалось найти,не располагаю,не могу найти",
    "не смог найти,не маю$,у мене немає,не знайш,не вдалося знайти,нямам$,не намерих,δεν έχω$,δεν βρήκα,δεν διαθέτω",
    "δεν μπόρεσα να βρω,見つかりません,見つけられません,持っていません,持ち合わせて,情報がありません,情報はありません",
    "没有找到,找不到,未找到,未能找到,我没有,沒有找到,我沒有,无法找到,没有关于,찾을 수 없,찾지 못,정보가 없,정보는 없",
)
# There is no information: a disclaimer unless the brand is the one who withholds it.
ABSENCE = _phrases(
    _joined("no,not enough,t any", ",reliable,public,specific,available,verifiable,publicly available", "information"),
    _joined("no", "data,record,records,details,results", "on$,about,of$,for$"),
    "brak informacji,brak danych,nie ma informacji,žádné informace,žiadne informácie,nincs információ,nincs adat",
    "nem található információ,nėra informacijos,informacijos nėra,nav informācijas,teave puudub,info puudub",
    "puudub teave,puudub info,ei ole tietoa,keine information,geen informatie,ingen information,ingen informasjon",
    "aucune information,no hay información,não há informaç,nessuna informazione,nu există informații,nema informacija",
    "bilgi yok,bilgi bulunm,нет информации,нет данных,немає інформації,няма информация,δεν υπάρχουν πληροφορίες",
)
# Openings of a negation that wraps round the name.
WRAPPING = _phrases("ich kenne$,ik ken$", _joined("a", "brand,company,name,product,service,tool", "i$,that i$"))
INFORMATION = _phrases(
    "info,data,detail,knowledge,record,result,anything,nothing,mention,reference,evidence,source,review,company,brand",
    "danych,wiedzy,nic$,nič$,niczego,wzmian,údaj,zmínk,adat,semmi,ismeret,duomen,žini,nieko,ziņ,datu,neko,teave,teavet",
    "andme,midagi,tieto,mitään,daten,angaben,nichts,kenntnis,gegevens,niets,uppgift,oplysning,opplysning,donnée,rien",
    "renseignement,datos,nada,dados,dati,nulla,date$,nimic,podat,bilgi,veri,информ,інформ,данны,даних,сведен,ничего",
    "відомост,нічого,πληροφορ,στοιχεί,情報,信息,资料,資訊,資料,了解,정보",
)
# "I know no better carrier than Acme" and "I found no complaints about Acme" are about a brand that is known.
KNOWN = _phrases(
    "than$,better,cheaper,complaint,negative,problem,issue,reason,doubt,why$,niż$,lepsz,než$,lepší,lepšie,jobb,geresn",
    "labāk,parem,besser,beter,bättre,meilleur,mejor,melhor,miglior,лучше,кращ,daha iyi,更好,より,보다,如果你",
    "know if,know whether,know your,know which,know how much",
)
BUT = _phrases(
    "but$,however,though,although,whereas,while$,so$,because,unlike,instead,ale$,jednak,natomiast,więc,však,avšak,takže",
    "viszont,azonban,tačiau,bet$,taču,tomēr,aga$,kuid$,mutta,aber$,jedoch,sondern,maar$,men$,mais$,cependant,pero$",
    "sin embargo,mas$,porém,però,tuttavia,dar$,însă,ali$,ama$,ancak,fakat,но$,однако,зато,але$,проте,αλλά,όμως",
    "但,不过,然而,しかし,ですが,ますが,んが,지만,으나",
)
ABOUT = _phrases(
    "about$,on$,regarding,for$,o$,temat,ohledně,apie$,par$,über$,zu$,zur$,zum$,over$,om$,sur$,sobre$,su$,despre$",
    "о$,об$,про$,за$,για$",
)
# A guess or a question after a disclaimer only repeats the name.
HEDGES = _phrases(
    "may$,might,could,if$,possibl,perhaps,please,check,whether,może,jeśli,jeżeli,sprawdź,možná,pokud,možno,ak$,lehet",
    "ha$,galbūt,jei,iespējams,võib,kui$,ehkä,jos$,vielleicht,möglich,könnte,wenn$,falls$,misschien,peut-être,si$,quizá",
    "puede,se$,forse,belki,eğer,возможно,если,можливо,якщо,可能,如果,かもしれ,もし",
)


@cache
def cues() -> tuple[str, ...]:
    return tuple(dict.fromkeys((*IGNORANCE, *LACK, *ABSENCE, *WRAPPING)))
