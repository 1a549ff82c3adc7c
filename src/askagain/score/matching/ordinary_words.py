# ruff: noqa: SIM905
"""Words that brands borrow. A name on these lists needs evidence to count at the start of a sentence.

A name that is on none still doesn't count in lower case, or where the grammar makes it a verb.
"""

from functools import cache

from askagain.score.matching.folding import fold

ADJECTIVES = frozenset(
    """able absolute active acute advanced agile alert alive ample basic best better big black blue bold brave bright
    brilliant calm candid careful cheap classic clean clear clever close common complete cool crisp current daily dark
    deep direct early easy elastic elegant epic equal essential eternal express extra fair famous fast fine first
    flat fluent fluid free fresh frank full general gentle giant global golden good grand great green handy happy hard
    healthy high honest hot humble ideal innocent instant keen kind large lean light linear liquid little live local
    loyal lucid lucky lush main major mega mighty mini modern mobile national native natural neat new nice nimble noble
    normal old open orange organic perfect plain plenty popular premier premium prime private proper public pure purple
    quick quiet rapid rare ready real red regular reliable remote reserved rich right royal safe secure sharp short
    silent silver simple slim small smart smooth soft solid sonic sound special stable standard steady strong subtle
    sunny super superb supreme sure sweet swift tidy total true ultimate unique united universal urban vast vital
    vivid warm white whole wild wise yellow young""".split()
)
ADVERBS = frozenset("next now first indeed plus overall together instead still today simply always yes so".split())
CALENDAR = frozenset(
    "monday tuesday wednesday thursday friday saturday sunday january march april may june july august".split()
)
_OTHER_ENGLISH = """a account ace acorn action adobe advice affirm air airline alarm ally alphabet amp anchor and
    answer ant app apple arc arm armor armour arrow ask atlas atom audible axe back badge balance ball band bank bar
    base basis basket beach beam bear beat bed bee bell bench berry bill bird bit blade blend blink block bloom board
    boat body bolt bond bonus book booking boost boot boss bounce bounty box brain branch brand bread breeze brick
    bridge brother brush bubble buck budget buffer bug build bull bumble burger burn business butter button buy buyer
    cab cable cake call camp canon canvas cap capital car card care carrier cart case cash cat caterpillar chain
    champion change channel charge chart chase chat check cheer cherry chime choice chrome circle city class click
    climb clock cloud clover club coach coast code coffee coin color comet comfort company compass confluence connect
    consumer control converse cook copper core corona cost country cover craft crest cricket crown cruise cube cup
    cursor curve customer cycle dash data dawn day deal decision delta depot design desk dial diesel discord discover
    dish dodge dog dollar dome door dot dove drift drive driver drop duck eagle earth echo edge element ember energy
    engine enterprise equinox excel exchange expert face falcon family farm fashion feather fee field file finish fire
    fish fit flash fleet flight flow fly focus folk food foot force forge form fortune forward fossil fox frame friend
    front frontier fruit fuel fusion game gain gap garden gate gear gem ghost glass globe glow go goal gold grab grain
    grape grid ground group grow guess guide gusto habit hammer hand harbor harvest hatch head health heart heat hello
    help hero hinge hive home honey honor hook hope horizon horse host hotel house hub hut ice idea impact intercom
    investor iron ivory jaguar jam jet job journey juice jump just kayak key kick kindle king kit kite kiwi ladder lake
    land lark launch layer lead leader leaf leap lemon lemonade level lever life lift lime line link lion list lock loft
    loom loop lotus love magic mail make man mango map maple mark market mars match matter max medium meet mercury mesh
    meta metal method metro mile milk mind mint mirror mission mix model monitor monster moon money motion motor
    mountain move movie music navy nest net network news night north note nothing notion nova ocean of office oil on one
    opera option oracle orbit order outlook pace pack page paint palm pan paper parcel park parking party pass patch
    path pay peak pearl pen people pepper pet phone photo pie pilot pin pioneer pitch pixel pizza place plan plane
    planet planning plant play pocket point polish polo pop port post power press price print prism progress project
    pulse puma push quest rabbit race radar rail rain rally ram ramp range reach rest ride ring ripple rise river road
    rock rocket room root rose route rover rule run rush safari sage sail sale salt sap scale scout sea seat seed sense
    service shade shape share shark shell shield shift shine ship shoe shop shopper sign signal silk sketch sky slack
    slate sleep slice slide smile snap snow snowflake soap solution space spark speed spin spirit splash sport spot
    spring sprint sprout square stack staple star start state station steam steel step stitch stone stop store storm
    story stream street stride stripe studio style subway sugar summit sun surf surface switch system table tag talk
    tank tap target task taxi team teamwork tempo the thread thrive thunder ticket tide tier tiger tile time tin tinder
    toast tool top torch touch tower track trade trail train travel traveler tree trek trend trip trust tune turn twitch
    under unity up user valley value vanguard vault vector venture verge via vibe view visa vision voice volt wallet
    walk watch water wave way weather web week west wheel whirlpool wind window wing wire wish wolf woman wood word work
    workday workflow world yard year zen zero zip zone zoom accent accord acrobat almond amber angle apex apricot archer aspire
    asset attic autumn avenue axis bamboo banana banner barn beacon bean beetle berth birch bison blaze bliss blossom
    booth border bottle boulder bow bridle brook bucket bundle bunny cabin cactus camel candle candy canyon carbon
    carrot cascade castle cedar chalk chapter charm cheetah chip cider circuit citizen cliff clip cobra cocoa column
    comma cone coral corner cotton counter crane crate cream crew crow crunch crystal cushion daisy dart deck desert
    diamond dice digit dock dolphin domino dragon dream drill drum dune dust elm empire envoy equal escape fable fabric
    factor fan fern ferry fiber fig figure finch flag flame flare flavor flint flip float flock flora flower fog fold
    forest fork fountain frog frost galaxy garage genesis giraffe glacier glide glue goose gorilla granite graph grass
    gravity grove guard guardian gulf gum halo handle haven hawk hazel hedge helix hill hollow hop hound hunter icon
    igloo index ink insight island ivy jelly jungle kernel kettle knot label lantern lasso latch lattice ledger legend
    lens liberty lily logic lumen lunar magnet mammoth mantle marathon marble marvel mask matrix meadow melon merit
    meter mill mosaic moss mule muse mustang nectar needle nerve nickel node nomad noodle nugget nut oak oasis olive
    onion orchard otter outback owl oxygen oyster paddle panda panel panther parade paramount parrot peach peacock pear
    pebble peloton pencil penguin pepper pillar pine pipe pivot plaid plum polar pond pool poppy porch portal pride
    promise pure puzzle pyramid quartz quill radius rainbow ranger raven razor reef relay render ribbon ridge ritual
    robin rope ruby saddle salmon sand satellite scope scribe scroll segment sentry shadow shelf shell shore shuttle
    slope snack sock solar sparrow spectrum sphere spice spider spoon spruce squad stamp stash stem stream string
    sunrise surge swan swing tackle tail tandem tangle teal temple tent thistle thumbtack timber token tonic topic
    tornado tribe trident triumph tulip tumble tunnel turbo turtle twig twist umbrella union vine violet vortex voyage
    wagon walnut wander whale wheat whisper whistle willow winter wonder zebra"""
_OTHER_LANGUAGES = """eset posta élet żabka biedronka poczta polska lot orzeł plus play škoda seznam rohlík košík česká
    maxima elu post bahn kaufhaus netto otto penny spiegel stern welt zeit bild tempo allianz apotheke carrefour
    casino libre mercado día correos claro vivo tre poste магнит лента мир пятёрочка перекрёсток почта нова пошта
    розетка getir"""

# Set phrases, in which a capital letter says nothing.
SET_PHRASES = (
    "all rights reserved|outside the box|black friday|cyber monday|amazon (?:river|rainforest|basin|jungle)"
    "|big apple|usain bolt|škoda,? (?:že|jen|len)|wise (?:choice|decision|move)|target (?:audience|market|group)"
)


@cache
def _english() -> frozenset[str]:
    return ADJECTIVES | ADVERBS | CALENDAR | frozenset(_OTHER_ENGLISH.split())


@cache
def _other_languages() -> frozenset[str]:
    return frozenset(fold(_OTHER_LANGUAGES).split())


def is_english(word: str) -> bool:
    """Whether a folded word is a listed English word or its plural."""
    words = _english()
    return word in words or word.removesuffix("s") in words or (word.endswith(("xes", "hes")) and word[:-2] in words)


def is_ordinary(word: str) -> bool:
    return is_english(word) or word in _other_languages()
