"""Made-up secrets, assembled at run time so that no scanner mistakes this file for a leak."""

import random
import string

ALNUM = string.ascii_letters + string.digits


def made_up_secrets(seed=0):
    """Pairs of a text and the secret in it."""
    rng = random.Random(seed)

    def run(length, alphabet=ALNUM):
        return "".join(rng.choices(alphabet, k=length))

    hexadecimal, base64 = "0123456789abcdef", ALNUM + "+/"
    tokens = [
        "sk-" + "ant-api03-" + run(90, ALNUM + "-_"),
        "sk-" + "proj-" + run(60),
        "sk-" + run(48),
        "sk-" + "or-v1-" + run(64, hexadecimal),
        "gh" + "p_" + run(36),
        "github_" + "pat_" + run(22) + "_" + run(59),
        "gl" + "pat-" + run(20),
        "AK" + "IA" + run(16, string.ascii_uppercase + "234567"),
        "AI" + "za" + run(35),
        "xo" + "xb-" + run(12, string.digits) + "-" + run(24),
        "sk_" + "live_" + run(24),
        "SG" + "." + run(22) + "." + run(43),
        "np" + "m_" + run(36),
        "h" + "f_" + run(34),
        "gs" + "k_" + run(52),
        "ey" + "J" + run(30) + ".ey" + "J" + run(60) + "." + run(43),
    ]
    in_context = [
        ("postgres://app:{}@db.internal:5432/shop", run(14)),
        ("redis://:{}@cache:6379", run(6) + "@" + run(6)),
        ("https://hooks.slack.com/services/{}", "T0" + run(8) + "/B0" + run(8) + "/" + run(24)),
        ('curl -H "Authorization: Bearer {}" localhost', run(40, hexadecimal)),
        ("Authorization: Basic {}", run(26) + "=="),
        ("X-Api-Key: {}", run(32)),
        ("Cookie: sessionid={}; theme=dark", run(32)),
        ("export DB_PASSWORD={}", run(10) + "!"),
        ("   7\tSMTP_PASSWORD={}\nSMTP_PORT=25", run(3) + "&);" + run(9)),
        ("DJANGO_SECRET_KEY={}", run(9) + "7,&" + run(20)),
        ("AWS_SECRET_ACCESS_KEY={}", run(40, base64)),
        ("aws_secret_access_key = {}", run(40, base64)),
        ('password = "{}"', "correct horse " + run(5)),
        ("  password: {}", "hunter" + run(3, string.digits)),
        ("{{'client_secret': '{}'}}", run(32)),
        ('{{"user": "ada", "password": "{}"}}', run(12)),
        ('const apiKey: string = "{}";', run(32, hexadecimal)),
        ("Server=db;User Id=sa;Password={};", run(12)),
        ("GET /items?access_token={}&page=2", run(30)),
        ("deploy --token {}", run(24)),
        ("curl -s -u ada:{} localhost", run(12)),
        ("mysql -u root -p{} shop", run(12)),
        ("CREATE USER app WITH PASSWORD '{}';", run(12)),
    ]
    body = [run(64, base64) for _ in range(4)]
    key = [
        "-----BEGIN RSA PRIV" + "ATE KEY-----",
        *body,
        "AbC=",
        "-----END RSA PRIV" + "ATE KEY-----",
    ]
    return [
        *((f"first line\n{token} is the one", token) for token in tokens),
        *((template.format(secret), secret) for template, secret in in_context),
        ("\n".join(key), body[3]),
        ("\n".join(key[:3]), body[1]),
        ("\n".join(f"{number:6}\t{line}" for number, line in enumerate(key, 1)), body[2]),
    ]
