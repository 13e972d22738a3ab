from .agreement import AgreementReport as AgreementReport
from .many_runs import (
    AuditReport as AuditReport,
    report_of as report_of,
    study_report as study_report,
)
from .review import ReviewReport as ReviewReport
from .runs import RunsReport as RunsReport
from .scan import ScanReport as ScanReport
