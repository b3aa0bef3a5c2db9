"""Every paper that a study can name."""

from collections.abc import Mapping

from prostaflow.engine.tickets import Job
from prostaflow.errors import UserError
from prostaflow.papers.rundo2019.paper import Rundo2019
from prostaflow.papers.znet2019.paper import Znet2019
from prostaflow.study.method import Method
from prostaflow.study.settings import StudySettings
from prostaflow.study.study import Study
from prostaflow.study.validation import suggest

PAPERS = {paper.name: paper for paper in (Rundo2019(), Znet2019())}
_DATA_SETS = {name: spans for paper in PAPERS.values() for name, spans in paper.data_sets.items()}


def require_fit_for_paper(settings: StudySettings, methods: Mapping[str, Method]) -> None:
    for name, cohort in settings.cohorts.items():
        if (typed := cohort.stands_for) is not None and typed not in _DATA_SETS:
            raise UserError(
                f"cohorts.{name}.stands_for: no paper has the data set `{typed}`. {suggest(typed, _DATA_SETS)}"
            )
    if settings.paper is None:
        return
    if settings.paper not in PAPERS:
        raise UserError(f"paper: no paper is named `{settings.paper}`. {suggest(settings.paper, PAPERS)}")
    if lacking := PAPERS[settings.paper].lacking(settings, methods):
        raise UserError(f"paper: `{settings.paper}` needs {lacking}.")


def paper_job(study: Study) -> Job:
    return PAPERS[study.settings.paper or ""].job(study, _DATA_SETS)
