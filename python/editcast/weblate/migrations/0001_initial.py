from django.db import migrations, models


def create_unit_field(related_name: str) -> models.OneToOneField:
    return models.OneToOneField(
        "trans.unit", models.CASCADE, primary_key=True, related_name=related_name, serialize=False
    )


class Migration(migrations.Migration):
    initial = True
    # Weblate squashes and renames its migrations, so none is named here.
    dependencies = (("trans", "__first__"),)
    operations = (
        migrations.CreateModel(
            name="UnitResult",
            fields=[
                ("unit", create_unit_field("editcast_result")),
                ("fingerprint", models.CharField(default="", max_length=64)),
                ("findings", models.JSONField(default=list)),
                ("is_pending", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="UnitFeedback",
            fields=[
                ("unit", create_unit_field("editcast_feedback")),
                ("job", models.TextField()),
                ("queued_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.AddIndex(
            "unitresult",
            models.Index(
                fields=["unit"], condition=models.Q(is_pending=True), name="editcast_pending_result"
            ),
        ),
        migrations.AddIndex(
            "unitfeedback",
            models.Index(
                fields=["unit"],
                condition=models.Q(queued_at__isnull=False),
                name="editcast_pending_feedback",
            ),
        ),
    )
