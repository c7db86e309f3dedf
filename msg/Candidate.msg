# Someone that a face resembles. A candidate is not a name: only Identity.state says whether the face is known.
string person_id
string name
float32 confidence   # 0 to 1
