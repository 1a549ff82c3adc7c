# ruff: noqa: SIM905
"""Words that brands borrow. A name on these lists needs evidence to count at the start of a sentence.

A name that is on none still doesn't count in lower case, or where the grammar makes it a verb.
"""

from functools import cache

from askagain.scoring.matching.folding import fold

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
ADVERBS = frozenset(
    "next now first indeed plus overall together instead still today simply always yes so claro".split()
)
CALENDAR = frozenset(
    "monday tuesday wednesday thursday friday saturday sunday january march april may june july august".split()
)
_OTHER_ENGLISH = """
    a accent accord account ace acorn acrobat action adobe advice affirm air airline alarm ally almond alphabet amber
    amp anchor and angle answer ant apex app apple apricot arc archer arm armor armour arrow ask aspire asset atlas atom
    attic audible autumn avenue axe axis back badge balance ball bamboo banana band bank banner bar barn base basis
    basket beach beacon beam bean bear beat bed bee beetle bell bench berry berth bill birch bird bison bit blade blaze
    blend blink bliss block bloom blossom board boat body bolt bond bonus book booking boost boot booth border boss
    bottle boulder bounce bounty bow box brain branch brand bread breeze brick bridge bridle brook brother brush bubble
    buck bucket budget buffer bug build bull bumble bundle bunny burger burn business butter button buy buyer cab cabin
    cable cactus cake call camel camp candle candy canon canvas canyon cap capital car carbon card care carrier carrot
    cart cascade case cash castle cat caterpillar cedar chain chalk champion change channel chapter charge charm chart
    chase chat check cheer cheetah cherry chime chip choice chrome cider circle circuit citizen city class click cliff
    climb clip clock cloud clover club coach coast cobra cocoa code coffee coin color column comet comfort comma company
    compass cone confluence connect consumer control converse cook copper coral core corner corona cost cotton counter
    country cover craft crane crate cream crest crew cricket crow crown cruise crunch crystal cube cup cursor curve
    cushion customer cycle daisy dart dash data dawn day deal decision deck delta depot desert design desk dial diamond
    dice diesel digit discord discover dish dock dodge dog dollar dolphin dome domino door dot dove dragon dream drift
    drill drive driver drop drum duck dune dust eagle earth echo edge element elm ember empire energy engine enterprise
    envoy equal equinox escape excel exchange expert fable fabric face factor falcon family fan farm fashion feather fee
    fern ferry fiber field fig figure file finch finish fire fish fit flag flame flare flash flavor fleet flight flint
    flip float flock flora flow flower fly focus fog fold folk food foot force forest forge fork form fortune forward
    fossil fountain fox frame friend frog front frontier frost fruit fuel fusion gain galaxy game gap garage garden gate
    gear gem genesis ghost giraffe glacier glass glide globe glow glue go goal gold goose gorilla grab grain granite
    grape graph grass gravity grid ground group grove grow guard guardian guess guide gulf gum gusto habit halo hammer
    hand handle harbor harvest hatch haven hawk hazel head health heart heat hedge helix hello help hero hill hinge hive
    hollow home honey honor hook hop hope horizon horse host hotel hound house hub hunter hut ice icon idea igloo impact
    index ink insight intercom investor iron island ivory ivy jaguar jam jelly jet job journey juice jump jungle just
    kayak kernel kettle key kick kindle king kit kite kiwi knot label ladder lake land lantern lark lasso latch lattice
    launch layer lead leader leaf leap ledger legend lemon lemonade lens level lever liberty life lift lily lime line
    link lion list lock loft logic loom loop lotus love lumen lunar magic magnet mail make mammoth man mango mantle map
    maple marathon marble mark market mars marvel mask match matrix matter max meadow medium meet melon mercury merit
    mesh meta metal meter method metro mile milk mill mind mint mirror mission mix model money monitor monster moon
    mosaic moss motion motor mountain move movie mule muse music mustang navy nectar needle nerve nest net network news
    nickel night node nomad noodle north note nothing notion nova nugget nut oak oasis ocean of office oil olive on one
    onion opera option oracle orbit orchard order otter outback outlook owl oxygen oyster pace pack paddle page paint
    palm pan panda panel panther paper parade paramount parcel park parking parrot party pass patch path pay peach
    peacock peak pear pearl pebble peloton pen pencil penguin people pepper pet phone photo pie pillar pilot pin pine
    pioneer pipe pitch pivot pixel pizza place plaid plan plane planet planning plant play plum pocket point polar
    polish polo pond pool pop poppy porch port portal post power press price pride print prism progress project promise
    pulse puma pure push puzzle pyramid quartz quest quill rabbit race radar radius rail rain rainbow rally ram ramp
    range ranger raven razor reach reef relay render rest ribbon ride ridge ring ripple rise ritual river road robin
    rock rocket room root rope rose route rover ruby rule run rush saddle safari sage sail sale salmon salt sand sap
    satellite scale scope scout scribe scroll sea seat seed segment sense sentry service shade shadow shape share shark
    shelf shell shield shift shine ship shoe shop shopper shore shuttle sign signal silk sketch sky slack slate sleep
    slice slide slope smile snack snap snow snowflake soap sock solar solution space spark sparrow spectrum speed sphere
    spice spider spin spirit splash spoon sport spot spring sprint sprout spruce squad square stack stamp staple star
    start stash state station steam steel stem step stitch stone stop store storm story stream street stride string
    stripe studio style subway sugar summit sun sunrise surf surface surge swan swing switch system table tackle tag
    tail talk tandem tangle tank tap target task taxi teal team teamwork temple tempo tent the thistle thread thrive
    thumbtack thunder ticket tide tier tiger tile timber time tin tinder toast token tonic tool top topic torch tornado
    touch tower track trade trail train travel traveler tree trek trend tribe trident trip triumph trust tulip tumble
    tune tunnel turbo turn turtle twig twist twitch umbrella under union unity up user valley value vanguard vault
    vector venture verge via vibe view vine violet visa vision voice volt vortex voyage wagon walk wallet walnut wander
    watch water wave way weather web week west whale wheat wheel whirlpool whisper whistle willow wind window wing
    winter wire wish wolf woman wonder wood word work workday workflow world yard year zebra zen zero zip zone zoom
"""
_OTHER_LANGUAGES = """eset posta élet żabka biedronka poczta polska lot orzeł plus play škoda seznam rohlík košík česká
    maxima elu post bahn kaufhaus netto otto penny spiegel stern welt zeit bild tempo allianz apotheke carrefour
    casino libre mercado día correos claro vivo tre poste магнит лента мир пятёрочка перекрёсток почта нова пошта
    розетка getir"""

# Set phrases, in which a capital letter says nothing.
SET_PHRASES = (
    "all rights reserved|outside the box|black friday|cyber monday"
    "|big apple|usain bolt|škoda,? (?:že|jen|len)|wise (?:choice|decision|move)|target (?:audience|market|group)"
    "|next steps?|times square|square (?:feet|foot|met(?:er|re)s?)|google play|sklep(?:ie|u)? play|total (?:cost|price)"
    "|free (?:plan|tier|trial|shipping)|claro(?=!|, (?:aqui|te |puedo|posso)| que )|plusy|plus i minus"
)


@cache
def _english() -> frozenset[str]:
    return ADJECTIVES | ADVERBS | CALENDAR | frozenset(_OTHER_ENGLISH.split())


@cache
def _other_languages() -> frozenset[str]:
    return frozenset(fold(_OTHER_LANGUAGES).split())


def is_adjective(word: str) -> bool:
    return word in ADJECTIVES or (len(word) > 6 and word.endswith(("ssive", "tive", "wide", "ious", "ful", "less")))


def is_english(word: str) -> bool:
    """Whether a folded word is a listed English word or its plural."""
    words = _english()
    return word in words or word.removesuffix("s") in words or (word.endswith(("xes", "hes")) and word[:-2] in words)


def is_ordinary(word: str) -> bool:
    return is_english(word) or is_adjective(word) or word in _other_languages()
