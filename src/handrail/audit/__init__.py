"""Checks the files through which a project instructs an agent, or has it run something."""

from handrail.audit.auditor import AuditNews, Auditor

__all__ = ["AuditNews", "Auditor"]
