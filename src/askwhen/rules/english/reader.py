from askwhen.rules.statements import Do, Unreadable


def read_english(text, vocabulary):
    if isinstance(text, str) and (action := vocabulary.action(text)):
        return (Do(action),)
    raise Unreadable("the plan is not a declared action")
