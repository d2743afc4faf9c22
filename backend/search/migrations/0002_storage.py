from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("search", "0001_initial")]
    # Searches read these values by the thousand, so they stay in their rows.
    operations = [
        migrations.RunSQL(
            """
            ALTER TABLE search_passage SET (toast_tuple_target = 8160);
            ALTER TABLE search_embedding ALTER vector SET STORAGE MAIN;
            ALTER TABLE search_stretch ALTER vector SET STORAGE MAIN;
            ALTER TABLE search_termstatistics ALTER shares SET STORAGE EXTERNAL;
            """,
            migrations.RunSQL.noop,
        )
    ]
