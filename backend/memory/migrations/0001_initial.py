import django.contrib.postgres.fields
import django.contrib.postgres.indexes
import django.db.models.deletion
import django.utils.timezone
import pgvector.django.halfvec
from django.db import migrations, models

import backend.archive.models.fields
import backend.search.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
        ("archive", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Dag",
            fields=[
                (
                    "session",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="dag",
                        serialize=False,
                        to="archive.session",
                    ),
                ),
                ("folded_through", models.IntegerField(default=-1)),
                ("folded_count", models.IntegerField(default=0)),
                ("revision", models.IntegerField(default=0)),
                ("epoch", models.IntegerField(default=0)),
                ("compactions_seen", models.IntegerField(default=0)),
                ("was_crowded", models.BooleanField(default=False)),
                ("model_output_tokens", models.BigIntegerField(default=0)),
                (
                    "organization",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="accounts.organization",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Memory",
            fields=[
                ("lexemes", backend.search.fields.LexemesField(null=True)),
                ("vector", pgvector.django.halfvec.HalfVectorField(null=True)),
                ("vector_model", models.CharField(blank=True, max_length=200)),
                ("id", models.CharField(max_length=20, primary_key=True, serialize=False)),
                ("message_id", models.UUIDField(null=True)),
                ("branch", models.CharField(blank=True, max_length=300)),
                ("kind", models.CharField(max_length=12)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("sealed_body", backend.archive.models.fields.SealedField(default=b"")),
                (
                    "tags",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(), default=list, size=None
                    ),
                ),
                ("base_confidence", models.FloatField()),
                ("votes", models.IntegerField(default=0)),
                ("scope", models.CharField(default="mine", max_length=4)),
                (
                    "team_ids",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.UUIDField(), default=list, size=None
                    ),
                ),
                ("is_pinned", models.BooleanField(default=False)),
                ("is_archived", models.BooleanField(default=False)),
                ("is_edited", models.BooleanField(default=False)),
                ("is_touched", models.BooleanField(default=False)),
                (
                    "author",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="accounts.member",
                    ),
                ),
                (
                    "duplicate_of",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="memory.memory",
                    ),
                ),
                (
                    "organization",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="accounts.organization",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="archive.project",
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memories",
                        to="archive.session",
                    ),
                ),
                (
                    "stored_in",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="archive.session",
                    ),
                ),
                (
                    "superseded_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="memory.memory",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SummarizerChoice",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("provider", models.CharField(blank=True, max_length=20)),
                ("model", models.CharField(blank=True, max_length=200)),
                ("automatic", models.BooleanField(null=True)),
                ("max_output_tokens", models.IntegerField(null=True)),
                (
                    "organization",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="accounts.organization",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Summary",
            fields=[
                ("lexemes", backend.search.fields.LexemesField(null=True)),
                ("id", models.CharField(max_length=20, primary_key=True, serialize=False)),
                ("depth", models.SmallIntegerField()),
                ("first_position", models.IntegerField()),
                ("last_position", models.IntegerField()),
                ("first_message_id", models.UUIDField()),
                ("last_message_id", models.UUIDField()),
                ("message_count", models.IntegerField()),
                ("started_at", models.DateTimeField(null=True)),
                ("ended_at", models.DateTimeField(null=True)),
                ("source_tokens", models.BigIntegerField()),
                ("max_tokens", models.IntegerField()),
                ("tokens", models.IntegerField()),
                ("made_by", models.CharField(max_length=250)),
                ("sealed_text", backend.archive.models.fields.SealedField(default=b"")),
                ("sealed_basis", backend.archive.models.fields.SealedField(default=b"")),
                ("model_tries_left", models.SmallIntegerField()),
                ("lease", models.UUIDField(null=True)),
                ("leased_until", models.DateTimeField(null=True)),
                (
                    "organization",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="accounts.organization",
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="%(class)s_set",
                        to="archive.session",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Vote",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("value", models.SmallIntegerField()),
                (
                    "member",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="accounts.member",
                    ),
                ),
                (
                    "memory",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memory.memory",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Document",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("stamp", models.BigIntegerField()),
                ("made_at", models.DateTimeField()),
                ("made_by", models.CharField(max_length=250)),
                ("sealed_parts", backend.archive.models.fields.SealedField(default=b"")),
                (
                    "organization",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="accounts.organization",
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="%(class)s_set",
                        to="archive.session",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(models.F("session"), name="one_document")],
            },
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(fields=["organization", "-at"], name="memory_newest"),
        ),
        migrations.AddIndex(
            model_name="summary",
            index=models.Index(fields=["session", "depth", "first_position"], name="dag_order"),
        ),
        migrations.AddIndex(
            model_name="summary",
            index=django.contrib.postgres.indexes.GinIndex(
                fields=["lexemes"], name="summary_words"
            ),
        ),
        migrations.AddConstraint(
            model_name="vote",
            constraint=models.UniqueConstraint(
                models.F("memory"), models.F("member"), name="one_vote_a_person"
            ),
        ),
    ]
