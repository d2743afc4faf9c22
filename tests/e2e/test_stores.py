from backend.standalone import programs
from backend.standalone.home import Home
from backend.standalone.stores.seaweed import BUCKET, Seaweed, connect
from backend.standalone.supervisor import Supervisor


def test_acknowledged_objects_outlive_a_kill_and_a_start_on_other_ports(tmp_path):
    written = {}
    for start in range(3):
        with Supervisor(Home(tmp_path)) as supervisor:  # It ends SeaweedFS with SIGKILL.
            store = Seaweed(supervisor, programs.install())
            store.prepare()
            s3, name = connect(store.variables), f"folder/{start}"
            written[name] = name.encode() * 100
            s3.put_object(Bucket=BUCKET, Key=name, Body=written[name])
            for name, content in written.items():
                assert s3.get_object(Bucket=BUCKET, Key=name)["Body"].read() == content
