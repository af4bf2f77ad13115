"""Templates and word lists for synthetic SMS. The wording, the firms and the people are all invented.

In a template or slot, `a|b` is one of the alternatives, `[...]` groups them, `{name}` is an entry of `SLOTS` and `#`
is a digit. So "[call|text] me {when}" may give "text me tonight". Repeating an alternative makes it more likely.

Every domain ends in .example, and every phone number is in a range that the UK or North America keeps for fiction.
"""

from typing import NamedTuple


class Kind(NamedTuple):
    """How one kind of synthetic message is written."""

    #: Whether it reads as typed by a person, with shorthand, typos and careless casing.
    by_hand: bool
    templates: tuple[str, ...]


SHORTHAND: dict[str, str] = {
    "you": "u",
    "your": "ur",
    "are": "r",
    "please": "pls",
    "thanks": "thx",
    "tomorrow": "tmrw",
    "tonight": "2nite",
    "about": "abt",
    "and": "&",
    "with": "w/",
    "really": "rly",
    "message": "msg",
    "weekend": "wknd",
}

SLOTS: dict[str, str] = {
    "name": (
        "Aisha|Alex|Amara|Ana|Ben|Bilal|Callum|Carmen|Chloe|Dan|Dev|Elena|Emeka|Erin|Farah|Finn|Gabe|Grace|Hana|Hugo|"
        "Imran|Isla|Jamal|Jess|Joe|Kai|Kate|Leo|Lina|Linh|Luca|Maya|Mei|Minh|Nadia|Nina|Noah|Omar|Oscar|Pete|Priya|"
        "Rosa|Ruth|Sam|Sofia|Tariq|Tess|Tom|Vik|Will|Yuki|Zoe"
    ),
    "person": (
        "{name}|{name}|{name}|mum|dad|gran|grandad|my [sister|brother|boss|cousin|flatmate|aunt|uncle]|"
        "the [landlord|plumber|neighbour|babysitter|coach|teacher|builder|electrician]"
    ),
    "day": "Monday|Tuesday|Wednesday|Thursday|Friday|Saturday|Sunday",
    "date": "[[1|2]#|3|4|5|6|7|8|9] [Jan|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec]",
    "time": "[8|9|10|11][|:15|:30|:45]am|[1|2|3|4|5|6|7][|:10|:30|:45]pm|1[0|2|4|5|6|7]:[00|20|40]",
    "when": (
        "today|tonight|tomorrow|later|on {day}|this [morning|afternoon|evening|weekend]|next [week|month]|at {time}|"
        "after [work|school|lunch|class]|before {day}"
    ),
    "then": "yesterday|last [night|week|month|weekend]|this morning|earlier|on {day}|the other day",
    "few": "2|3|4|5|10|12|15|20|24|30",
    "lead": "1|2|3|4|5|6|7|8|9",
    "currency": "£|$|€",
    "small": "{currency}{lead}.[#5|#9|#0]",
    "amount": "{currency}{lead}[|#|#|##].##",
    "round": "{currency}{lead}[0|5|#]0",
    "large": "{currency}{lead}[|0|5],[000|250|500]",
    "phone": "07700 900###|07700900###|+447700900###|020 7946 0###|[202|312|415|617]-555-01##",
    "letter": "a|b|c|d|e|f|g|h|k|m|n|p|q|r|t|v|w|x|y|z",
    "ref": "[AB|CK|DL|HN|JX|MP|QR|TW]######",
    "path": ".example[|/{letter}#{letter}{letter}#|/{letter}{letter}####]",
    "web": "||https://|https://|www.",
    "bank": "Ashquill Bank|Brindlemoor Bank|Corvane Savings|Fennowick Bank|Ostrelle Mutual|Tarnwold Bank",
    "bank_link": "{web}[online-banking|my-accounts|statements|card-services]{path}",
    "courier": "Parcelwren|Dashmarrow|Quillvan Post|Hopcrate|Veldrop Express",
    "courier_link": "{web}[track|my-parcel|follow-order|deliveries]{path}",
    "shop": "Grocerwick|Plumbercott|Threadmarrow|Voltabarn|Bookwhistle|Pettlepaw|Fuelmoor|Crumbwold Cafe|Sofawren",
    "app": "Chatterwren|Mailquill|Ridemarrow|Flickermoor|Snapwold|Cloudwhistle|Tunewick|{shop}|{bank}",
    "clinic": "[Elmwhistle|Larkmarrow|Oxenquill|Rushwold] [Surgery|Dental|Clinic|Opticians|Vets|Physio|Salon|Garage]",
    "short_link": "{web}{letter}{letter}{letter}#{letter}{path}",
    "place": (
        "the [station|pub|gym|park|library|office|beach|cinema|market|pool|airport|hospital|bank|shops|museum|cafe|"
        "allotment|theatre|chemist|playground|bus stop|stadium|lake|bakery|garage|hotel|restaurant|"
        "nursery]|school|work|college|{name}'s|your place|the new place"
    ),
    "food": (
        "pizza|curry|noodles|pasta|soup|tacos|sushi|salad|chips|lasagne|dumplings|pancakes|risotto|burgers|stew|"
        "falafel|a roast|omelettes|cake|coffee|sandwiches|chilli|kebabs|pie|brownies|paella"
    ),
    "grocery": (
        "milk|bread|eggs|butter|rice|onions|bananas|cheese|tea|nappies|batteries|bin bags|toothpaste|apples|flour|"
        "juice|cat food|garlic|cereal|yoghurt|stamps|shampoo|tomatoes|wine|lemons|plasters|foil|beans"
    ),
    "thing": (
        "keys|phone|charger|wallet|glasses|jacket|umbrella|laptop|passport|bike|book|headphones|scarf|boots|ladder|"
        "drill|tickets|bag|card|camera|notes|tent|guitar|suitcase|remote|helmet|racket|blanket|parcel|gloves"
    ),
    "machine": (
        "car|boiler|printer|dishwasher|wifi|oven|fridge|shower|telly|lift|washing machine|heating|van|sink|alarm"
    ),
    "event": (
        "party|wedding|match|meeting|interview|exam|concert|quiz|barbecue|rehearsal|lecture|trip|film|dinner|picnic|"
        "presentation|shift|lesson|reunion|festival|race|christening|play|workshop|holiday"
    ),
    "activity": (
        "swimming|running|shopping|climbing|dancing|camping|bowling|fishing|cycling|hiking|skating|to yoga|"
        "to football|to choir|for a walk|for a drink|for lunch|out"
    ),
    "chore": (
        "feed the cat|walk the dog|water the plants|put the bins out|lock the back door|pick up the kids|"
        "book a table|pay the [rent|gas bill|water bill]|send me the [photos|address|link|recipe|number|details]|"
        "hang the washing up|ring {person}|defrost the chicken|sign the form|mow the lawn|move the car|"
        "check the post|order a taxi|wrap the present|print the slides|reply to {name}|text me back"
    ),
    "verdict": (
        "brilliant|awful|lovely|hilarious|exhausting|boring|amazing|a disaster|fine|packed|weird|great|chaos|perfect|"
        "stressful|so good|a bit long|better than I expected|freezing|beautiful|embarrassing|really fun"
    ),
    "mood": "tired|starving|excited|nervous|bored|poorly|happy|fed up|shattered|proud|worried|relieved|busy|confused",
    "hello": "hi|hey|hiya|hello|morning|hi there|hi {name}|hey {name}|hi [mum|dad|love]",
    "opener": (
        "||||{hello},|{hello}!|[ok|yeah|oh|haha|sorry|right|well|ugh|omg|thanks|no worries|btw|honestly|yes|nope|aw],"
    ),
    "closer": (
        "|||||x|xx|lol|:)|thanks!|love you.|see you soon.|let me know.|talk later.|miss you.|take care.|cheers.|😂|👍|❤️"
    ),
    "remark": (
        "[I'm|we're|{person} is] [at|near|just leaving|on the way to|stuck at|waiting outside] {place}.|"
        "[can|could|will] you [please |]{chore} {when}?|"
        "[do you want to|shall we|are you free to|want to] go {activity} {when}?|"
        "[don't forget to|remember to|I still need to|I forgot to|I'll] {chore}.|"
        "[we need|can you get|we're out of|I've bought] {grocery} and {grocery}.|"
        "[have you seen|did you take|can I borrow|I found|I can't find] [my|the|{name}'s] {thing}[.|?]|"
        "I [think I |][left|lost|dropped] my {thing} at {place} {then}.|the {event} {then} was {verdict}.|"
        "how [was|did you find] the {event}?|"
        "[fancy|how about|I'm making|{person} is bringing|let's get] {food} {when}[.|?]|"
        "[I'm|I've been|feeling] [so|a bit|really|pretty] {mood} [today|lately|all day|now].|"
        "the {machine} [is broken|has stopped working|is making that noise|is playing up] again.|"
        "{person} [says|said|thinks|told me] the {event} is [cancelled|{when}|at {place}|sold out].|"
        "running {few} mins late, [traffic is terrible|missed the bus|train was delayed|overslept|can't park].|"
        "[call|ring|text|message] me when you [get this|can|land|wake up|are home|finish][, it's urgent|, nothing "
        "bad||].|[I've sent you|you owe me|can you lend me|thanks for the] {round} for the {event}.|is it [ok|"
        "alright] if {person} comes to the {event}?|[happy birthday|congratulations|good luck|well done|"
        "get well soon|happy anniversary][| {name}]!|[hope you're well|how are you|how have you been|are you ok|"
        "what are you up to|long time no see]?|it's [pouring|snowing|boiling|so windy|gorgeous|"
        "foggy] here, [bring a coat|stay in|glad I came].|[{name}'s|my work|"
        "the landlord's] number is {phone}.|[look at this|here are the photos|this is the one I meant|"
        "{name} sent me this] {short_link}|what time [is|does {name} get to] the {event}?|[sounds good|"
        "that works for me|not sure yet|maybe another time|I'd love to|of course|me too|"
        "no idea].|{person} [got the job|passed the test|had the baby|is moving house|won the raffle|has a new puppy|"
        "is off sick]!|I [saw|met|bumped into|"
        "had a chat with] {person} at {place} {then}.|are we still on for [{food}|"
        "the {event}] {when}?|did the money [reach your account|come through|go in] {then}?"
    ),
    "optout": "||Reply STOP to opt out.|Txt STOP to end.|Text STOP to unsubscribe.",
    "hurry": "now|today|immediately|within [12|24|48] hours|before midnight|by {date}",
    "act": "visit|go to|tap|click|open|use",
}

#: Each kind with its percentage of wanted traffic. Notices share links, amounts and alarming words with scams.
WANTED: dict[str, tuple[int, Kind]] = {
    "chat": (
        62,
        Kind(
            by_hand=True,
            templates=(
                "{opener} {remark} {closer}",
                "{opener} {remark} {remark} {closer}",
                "{opener} {remark} [{remark}|] {remark} {closer}",
            ),
        ),
    ),
    "code": (
        11,
        Kind(
            by_hand=False,
            templates=(
                "[######|####|###-###] is your {app} [verification|security|login|one-time] code. [Do not share it.|"
                "It expires in {few} minutes.|Never give it to anyone.|]",
                "{app}: [use|enter] [code|passcode|PIN] ###### to [sign in|verify your account|reset your password|"
                "confirm your number|approve a payment of {amount}]. [We will never ask for it.|"
                "Not you? Call {phone}.|Valid for {few} min.|]",
                "your {app} code is ######. [If you did not request this, ignore this message.|Please do not reply.|"
                "Keep it private.|]",
            ),
        ),
    ),
    "bank": (
        10,
        Kind(
            by_hand=False,
            templates=(
                "{bank}: [a payment of|you spent|a purchase of] {amount} at {shop} [on|with] your card ending ####. "
                "[Available balance {amount}.|Not you? Call {phone}.|]",
                "{bank}: {amount} [was paid into|has left|was transferred to|has been refunded to] your account "
                "ending #### on {date}. [Ref {ref}.|See the app for details.|]",
                "{bank}: [urgent, |]did you [try to pay|just spend] {amount} at {shop}? Reply YES or NO. [Your card "
                "is on hold until we hear from you.|Thank you.]",
                "your {bank} [statement is ready|balance is below {round}|credit card bill of {amount} is due on "
                "{date}|new card is on its way]. [View it in the app or at|Manage your account at|"
                "More at] {bank_link}",
                "{bank}: your [direct debit|standing order|mortgage payment] of {amount} [will be taken|is scheduled|"
                "could not be paid] on {date}. [No action is needed.|Please check your account today.|{optout}]",
            ),
        ),
    ),
    "parcel": (
        10,
        Kind(
            by_hand=False,
            templates=(
                "{courier}: your [parcel|order|package] [from {shop}|{ref}] [will be delivered|is due|should arrive] "
                "[today|tomorrow|on {day}] [by|around] {time}. [Track it at|Follow your driver:|Change the day:] "
                "{courier_link}",
                "{courier}: [sorry we missed you|we tried to deliver your parcel today]. [We will try again on {day}|"
                "It is with your neighbour|Collect it from {shop} with PIN ####]. [Details:|"
                "Choose a new time at] {courier_link}",
                "your {shop} order {ref} [has shipped|is ready to collect|has been delivered|is delayed, sorry]. "
                "[Total {amount}.|Thank you for shopping with us.|] [{courier_link}|Questions? Call {phone}.]",
                "{courier}: [your driver {name} is {few} stops away|your package is at our depot|your package was "
                "left in the porch]. [Reply 1 for a safe place or 2 for a neighbour.|"
                "Please check your address at {courier_link}|Ref {ref}.]",
            ),
        ),
    ),
    "appointment": (
        7,
        Kind(
            by_hand=False,
            templates=(
                "[reminder: |]you have an appointment at {clinic} on {day} {date} at {time}. [Reply Y to confirm or "
                "N to cancel.|Call {phone} if you cannot attend.|Please arrive {few} minutes early.] {optout}",
                "hi {name}, your [check-up|booking|visit|annual review|consultation] [with|at] {clinic} is "
                "[confirmed for|now on|moved to] {date} at {time}. [To change it, visit {short_link}|Missed visits "
                "carry a {round} fee.|See you then!]",
                "{clinic}: [your results are ready|your reminder for {day}|we have a free slot {when}]. Please [call "
                "{phone}|book online at {short_link}]. [If it is urgent, call us now.|]",
            ),
        ),
    ),
}

#: The first campaigns borrow the words of chat and notices, so knowing other scams does little to reveal them.
#: Each also has words of its own, so a few reports do.
SCAMS: dict[str, Kind] = {
    "safe account": Kind(
        by_hand=False,
        templates=(
            "{bank}: a [new payee|new beneficiary] [was added|was set up] on your account [from an unrecognised "
            "device|from abroad] at {time}. [Not you?|If this was not you,] [call our fraud team on|"
            "speak to an investigator on] {phone}.",
            "{bank}: your account ending #### [is compromised|has been breached]. Our [fraud team|investigator] will "
            "call to move your [funds|savings] to a [safe|protected] holding account. [Do not tell branch staff.|"
            "Case {ref}.]",
        ),
    ),
    "fake delivery": Kind(
        by_hand=False,
        templates=(
            "{courier}: your [parcel|package] [is held|is being held|is waiting] at our [depot|warehouse] [as the "
            "address is incomplete|as the label is unreadable|with postage unpaid]. [Arrange redelivery|"
            "Correct your postcode|Reschedule] at {web}[redeliver|reship|depot-held]{path}",
            "{courier}: [sorry we missed you|we tried to deliver your parcel {ref}]. [Redelivery costs|There is a "
            "postage shortfall of] {small}, [or it will be returned to sender|"
            "otherwise it goes back to the sender]. {web}[redeliver|reship|depot-held]{path}",
        ),
    ),
    "new number": Kind(
        by_hand=True,
        templates=(
            "[hi|hey|hello] [mum|dad|mum it's me|dad it's me], [I smashed my phone|my phone fell in the toilet|I "
            "cracked my screen] {then} [so this is my temporary number|"
            "and I'm borrowing a spare]. [Save this one and delete the old one.|"
            "Can you save it and text me back?] {closer}",
            "[mum|dad] it's your [eldest|youngest|son|daughter], [this is my temporary number|I'm borrowing a spare "
            "phone], old one is [smashed|"
            "water damaged]. [I can't get into my banking, could you cover {round} for me {when}?|"
            "Save this and message me when you can.] {closer}",
        ),
    ),
    "job offer": Kind(
        by_hand=True,
        templates=(
            "{hello}, I'm {name} [from|with] [Hirewhistle|Staffmarrow|Talentwold] [recruitment|staffing]. [We saw "
            "your CV|Your CV was recommended] and have a [remote|flexible|part-time] [role|position] [rating hotels|"
            "reviewing products|liking videos]. [Interested?|Can I send you the details?|Are you interested?]",
            "{hello}, are you still looking for [work|a job]? [Remote|Flexible] [role|position], {few} mins a day "
            "[rating hotels|doing simple tasks], [daily salary|commission from] {round}. [No experience needed.|"
            "Training is provided.] [Interested?|Let me know.]",
        ),
    ),
    "wrong number": Kind(
        by_hand=True,
        templates=(
            "{hello}, [is this|am I speaking to|have I reached] {name}? [We were introduced|We exchanged numbers|We "
            "sat together] at the [golf club|charity gala|wine tasting|gallery] {then}. [Remember me?|"
            "Do you remember me?|Hope I'm not disturbing you.]",
            "[excuse me|pardon me], [is this|are you] {name}[| from the golf club| the riding instructor]? My "
            "[assistant|secretary] [gave me|must have saved] this number. [Hope I'm not disturbing you.|You seem "
            "kind, shall we be friends?]",
            "{hello}, I found this number in my contacts but [can't recall whose it is|don't recall who you are]. "
            "[Were we introduced at the {event}?|Perhaps it's fate.] I'm {name}, [hope I'm not disturbing you|you "
            "seem kind].",
        ),
    ),
    "marketplace buyer": Kind(
        by_hand=True,
        templates=(
            "{hello}, [is the {thing} you listed still available|I saw your listing for the {thing}]? [I'm happy "
            "with the asking price|I'll take it at the asking price] but [I'm offshore|I work on a rig|"
            "I'm deployed], so my [mover|agent] will collect it {when}.",
            "{hello}, about your [advert|listing] for the {thing}. I [overpaid|added] {round} [by accident|for my "
            "mover], [can you forward the difference|"
            "please forward the extra] to my agent {when}? [It's sitting in escrow.|Escrow will release the rest.]",
        ),
    ),
    "boss favour": Kind(
        by_hand=True,
        templates=(
            "{hello}, [are you at your desk|are you available|got a moment]? I'm [tied up|stuck] in a [board meeting|"
            "conference] and need [a discreet errand done|some vouchers for a client]. [Keep it confidential.|"
            "I'll reimburse you {when}.] {name}",
            "{name} here, [can you|I need you to] [pick up|get] [3|4|5] [gift vouchers|prepaid vouchers] for [a "
            "client|the staff] {when}? [Scratch the backs and send me the photos|"
            "Keep it confidential], I'll reimburse you. [Can't talk, tied up.|Thanks.|]",
        ),
    ),
    "crypto tips": Kind(
        by_hand=True,
        templates=(
            "{hello}, [our|my mentor's] [crypto|trading|coin] [group|circle] made {lead}#% [profit|returns] {then}. "
            "[Signals are free|The next token launches {when}], [join|get in early] at {web}[coin-signals|"
            "moon-traders]{path}",
            "[turn|grow] {round} into {large} in {few} days with our [trading bot|crypto signals|mining pool]. "
            "Guaranteed [profit|returns], withdraw any time. [Message the mentor on {phone}|Invest at "
            "{web}coin-signals{path}]",
        ),
    ),
    "lonely heart": Kind(
        by_hand=True,
        templates=(
            "[hello|good morning|hi] [my dear|darling|dearest|handsome], I [saw your profile|keep looking at your "
            "profile] {then} and [your smile touched my heart|I think you are my soulmate]. I'm {name}, [a widow|"
            "a widower|a surgeon overseas], [lonely and sincere|looking for someone sincere]. {closer}",
            "[my dear|darling|dearest], [my heart aches to be with you|I am so lonely overseas]. I only need {round} "
            "for the [visa|flight|embassy papers] and we can be together {when}. [Forever yours|Kisses], {name}",
        ),
    ),
    "unpaid toll": Kind(
        by_hand=False,
        templates=(
            "[Tollwhistle|Lanemarrow|Roadquill]: your vehicle has an [unpaid|outstanding] toll of {small} [from "
            "{date}|for the bridge|for the express lane]. [Settle|"
            "Pay] {hurry} to avoid a {round} penalty: {web}[toll-settle|lane-pay|plate-check]{path}",
            "[final notice|toll notice]: [our cameras recorded your plate|your vehicle used the tunnel] on {date} "
            "with no toll paid. [Your licence may be suspended|A penalty will be added] unless you settle {small} at "
            "{web}[toll-settle|lane-pay]{path}",
        ),
    ),
    "power cut-off": Kind(
        by_hand=False,
        templates=(
            "[Wattmarrow|Gridwhistle] Energy: your [electricity|power|gas] supply will be [disconnected|cut off] "
            "[tonight|at {time}] [over arrears of {amount}|as your meter is not registered]. [Call|Contact] our "
            "[billing officer|disconnection desk] {hurry} on {phone}.",
            "dear [consumer|resident], [a technician will remove your meter|disconnection of your electricity is "
            "scheduled] {when}. Clear your arrears {hurry} at {web}[meter-bill|keep-supply]{path}",
        ),
    ),
    "virus alert": Kind(
        by_hand=False,
        templates=(
            "[warning|security alert]: [{few} viruses were|spyware was|a trojan was] [detected|found] on your "
            "[device|phone]. [Hackers can read your photos.|Your files are at risk.] [Install the cleaner|Run a scan|"
            "Renew your antivirus] {hurry}: {web}[device-scan|clean-shield]{path}",
            "your antivirus [has expired|renewed for {round}] and your device is [infected|unprotected]. [Call a "
            "certified technician|Contact support] {hurry} on {phone} [to remove the malware|for a scan].",
        ),
    ),
    "streaming renewal": Kind(
        by_hand=False,
        templates=(
            "[Flickermoor|Tunewick|Bingewold]: your [subscription|membership] [is suspended|has lapsed|has expired] "
            "[as billing failed|after a declined renewal]. [Update|Re-enter] your billing details {hurry} to keep "
            "[watching|streaming]: {web}[renew-plan|member-billing]{path}",
            "we could not renew your premium [subscription|membership]. To avoid losing your [playlists|shows|"
            "profile], {act} {web}[renew-plan|member-billing]{path} and reactivate {hurry}.",
        ),
    ),
    "casino bonus": Kind(
        by_hand=False,
        templates=(
            "[Spinmarrow|Luckwhistle|Betwold] [Casino|Slots]: [claim|grab] {lead}0 FREE spins and a {round} bonus "
            "{hurry}! [No deposit needed.|Exclusive VIP offer.] [Play|Win big] at {web}[lucky-spin|vip-slots]{path} "
            "{optout}",
            "[tonight's|the] {large} jackpot is waiting! Your [exclusive|VIP] casino bonus expires [soon|at "
            "midnight]. {act} {web}[lucky-spin|vip-slots]{path} to [claim|play and win]. {optout}",
        ),
    ),
    "prize draw": Kind(
        by_hand=False,
        templates=(
            "[CONGRATULATIONS|WINNER|Congratulations]! You have [won|been selected for] [{large} cash|a luxury "
            "cruise|a FREE tablet|a {round} gift card] in our [prize draw|lucky draw]. To claim, [call {phone}|"
            "{act} {web}[prize-claim|lucky-winner]{path}] {hurry}. {optout}",
            "[URGENT|Final notice]: your [guaranteed|exclusive] {large} [prize|reward] is unclaimed and expires "
            "soon! [Text WIN to {phone}|Claim at {web}[prize-claim|lucky-winner]{path}] {hurry}. {optout}",
        ),
    ),
    "instant loan": Kind(
        by_hand=False,
        templates=(
            "[good news! |{name}, |]you are [pre-approved|eligible] for [a loan|instant cash] of up to {large}. [No "
            "credit check|Bad credit accepted|No guarantor], funds in {few} minutes. Apply {hurry}: {web}[fast-cash|"
            "loan-offer]{path} {optout}",
            "[need cash fast?|In debt?] [Borrow|Get] {large} [with no paperwork|at zero interest], guaranteed "
            "approval. [Claim this exclusive offer|Apply] at {web}[fast-cash|loan-offer]{path} {optout}",
        ),
    ),
    "tax refund": Kind(
        by_hand=False,
        templates=(
            "[Revenue Office|Tax Desk]: you are [eligible for|owed|entitled to] a tax [refund|rebate] of {amount}. "
            "[Claim|Submit your claim] {hurry} at {web}[tax-rebate|revenue-claim]{path}",
            "[final notice: |]our records show you overpaid [income tax|tax] last year. To claim your {round} "
            "rebate, {act} {web}[tax-rebate|revenue-claim]{path} {hurry}. Unclaimed funds will be forfeited.",
        ),
    ),
}
