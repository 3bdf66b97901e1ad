"""The stored findings, and the two durable queues: units to score and feedback to send."""

from django.db import models


class UnitResult(models.Model):
    """The findings of a unit's latest scoring."""

    unit = models.OneToOneField(
        "trans.Unit", models.CASCADE, primary_key=True, related_name="editcast_result"
    )
    # The digest of the segments that were scored. It is empty until the first scoring.
    fingerprint = models.CharField(max_length=64, default="")
    findings = models.JSONField(default=list)
    is_pending = models.BooleanField(default=False)

    class Meta:
        indexes = (
            models.Index(
                fields=["unit"], condition=models.Q(is_pending=True), name="editcast_pending_result"
            ),
        )

    @property
    def has_errors(self) -> bool:
        return any(finding["severity"] == "error" for finding in self.findings)


class UnitFeedback(models.Model):
    """The delivery state of a unit's feedback, whose content is derived from its history."""

    unit = models.OneToOneField(
        "trans.Unit", models.CASCADE, primary_key=True, related_name="editcast_feedback"
    )
    # The component's path at the first review. `job` is part of a post-edit's identity, so it must
    # not change when the component is renamed.
    job = models.TextField()
    # NULL once the feedback is sent.
    queued_at = models.DateTimeField(null=True)

    class Meta:
        indexes = (
            models.Index(
                fields=["unit"],
                condition=models.Q(queued_at__isnull=False),
                name="editcast_pending_feedback",
            ),
        )
