"""Which of a case table's columns say who the patient is."""

import re
import unicodedata
from functools import cache

_PERSON = (
    "patient(?:en|s)?|paciente|paziente|pat|pt|subjects?|subj|sub|sujet|participants?|person|proband(?:en)?|individual"
    "|volunteer"
)
_NUMBER = "id|ids|identifier|no|nr|num|number|nummer|numero|code|key|uid"
_HIDDEN = "anon|anonymous|anonymi[sz]ed|pseudo|pseudonym|dicom|study|original|orig|hashed"
_REGISTER = "mrn|pid|ssn|nhs|bsn|ipp|pseudonym|medicalrecord|(?:hospital|chart|record|anon)(?:number|no|nr)|anonid"
_PATIENT_ID = re.compile(
    rf"(?:{_HIDDEN}|{_NUMBER})?(?:{_PERSON}|(?:{_PERSON})?(?:{_REGISTER}))(?:{_HIDDEN})?(?:{_NUMBER})?"
)
_SOME_ID = re.compile(rf"(?:{_PERSON})?(?:full|last|sur)?name|.*(?:{_NUMBER})")
_OF_NO_PERSON = re.compile("series|slice|visit|session|scan|fold|site|cent(re|er)|reader|rater|lesion|label|file")


@cache
def names_patient(column: str) -> bool:
    """Such as `patient`, `MRN`, `participant_id` or `pat_nr`."""
    return bool(_PATIENT_ID.fullmatch(_letters(column)))


def may_name_patient(column: str) -> bool:
    """Such as `id`, `study_id` or `name`, which only their values can tell from a scan's or a trial's."""
    return bool(_SOME_ID.fullmatch(_letters(column))) and not _OF_NO_PERSON.search(column)


def _letters(column: str) -> str:
    return re.sub("[^a-z]", "", unicodedata.normalize("NFKD", column.lower()))
