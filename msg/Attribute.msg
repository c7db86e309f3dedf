# A small text that is kept with a person or a visitor.
string key
string value
