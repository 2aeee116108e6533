from cogloop import hook

ADULTS, INFANTS = "cogloop_people.adults", "cogloop_people.infants"


@hook
def cogloop_components() -> dict[str, dict[str, str]]:
    return {
        "experiment": {
            "six-types": f"{ADULTS}.six_types:SixTypes",
            "five-four": f"{ADULTS}.five_four:FiveFour",
            "attention": f"{ADULTS}.attention:Attention",
            "frequency": f"{ADULTS}.frequency:Frequency",
            "base-rates": f"{ADULTS}.base_rates:BaseRates",
            "six-types-people": f"{ADULTS}.six_types_people:SixTypesPeople",
            "six-types-runs": f"{ADULTS}.six_types_runs:SixTypesRuns",
            "unseen-prototype": f"{INFANTS}.unseen_prototype:UnseenPrototype",
            "cats-and-dogs": f"{INFANTS}.cats_and_dogs:CatsAndDogs",
            "correlated-features": f"{INFANTS}.correlated_features:CorrelatedFeatures",
            "item-order": f"{INFANTS}.item_order:ItemOrder",
            "broad-before-fine": f"{INFANTS}.broad_before_fine:BroadBeforeFine",
        },
        "stimulus": {
            "medin-schaffer-1978": f"{ADULTS}.five_four:FiveFourItems",
            "nosofsky-1989": f"{ADULTS}.attention:Semicircles",
            "nosofsky-1988": f"{ADULTS}.frequency:Colours",
            "kruschke-1996": f"{ADULTS}.base_rates:Symptoms",
            "distorted-dots": f"{INFANTS}.unseen_prototype:DistortedDots",
            "narrow-and-broad": f"{INFANTS}.cats_and_dogs:NarrowAndBroad",
            "correlated-animals": f"{INFANTS}.correlated_features:CorrelatedAnimals",
            "ordered-animals": f"{INFANTS}.item_order:OrderedAnimals",
            "animals-and-vehicles": f"{INFANTS}.broad_before_fine:AnimalsAndVehicles",
        },
        "trials": {
            "lewandowsky-2011": f"{ADULTS}.six_types_people:LewandowskyTrials",
            "nosofsky-1994": f"{ADULTS}.six_types_runs:NosofskyTrials",
        },
        "objective": {
            "nosofsky-1994": f"{ADULTS}.six_types:LearningCurves",
            "medin-schaffer-1978": f"{ADULTS}.five_four:FiveFourChoices",
            "nosofsky-1989": f"{ADULTS}.attention:SemicircleChoices",
            "nosofsky-1988": f"{ADULTS}.frequency:ColourChoices",
            "kruschke-1996": f"{ADULTS}.base_rates:Diagnoses",
        },
        "probe": {"preference": f"{INFANTS}.looking:Preference"},
    }
