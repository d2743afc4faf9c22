from django.db import migrations

FORWARDS = """
CREATE FUNCTION refuse_audit_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'DELETE'
        AND NOT EXISTS (SELECT FROM accounts_organization WHERE id = OLD.organization_id)
    THEN
        RETURN OLD;
    END IF;
    RAISE 'The audit log is append-only.' USING ERRCODE = 'restrict_violation';
END $$;

CREATE TRIGGER append_only BEFORE UPDATE OR DELETE ON accounts_auditevent
    FOR EACH ROW EXECUTE FUNCTION refuse_audit_change();

CREATE FUNCTION erase_audit_log() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM accounts_auditevent WHERE organization_id = OLD.id;
    RETURN NULL;
END $$;

CREATE TRIGGER erase_audit_log AFTER DELETE ON accounts_organization
    FOR EACH ROW EXECUTE FUNCTION erase_audit_log();
"""


class Migration(migrations.Migration):
    dependencies = [("accounts", "0001_initial")]
    operations = [
        migrations.RunSQL([FORWARDS], "DROP FUNCTION refuse_audit_change, erase_audit_log CASCADE")
    ]
