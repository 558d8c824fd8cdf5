import pytest

DESTROY = r"terraform\s+destroy"


def matches(bench, pattern, command):
    bench.folders.config_file.write_text(f"[commands]\ndeny = ['{pattern}']")
    return any(finding.rule == "custom/deny" for finding in bench.judge(command).findings)


@pytest.mark.parametrize(
    ("pattern", "command"),
    [
        (DESTROY, "Terraform DESTROY"),
        (DESTROY, "'terra'form \"destroy\""),
        (DESTROY, "verb=destroy; terraform $verb"),
        (DESTROY, 'echo "$(terraform destroy)"'),
        (DESTROY, "echo terraform destroy | sh"),
        (DESTROY, "echo starting; terraform destroy # done"),
        (f"^{DESTROY}", "cd infra && sudo env A=1 /usr/bin/terraform destroy"),
        (f"^{DESTROY}$", "bash -c 'terraform destroy'"),
        (r"\bsudo\b", "echo hello && sudo ls"),
        ("AWS_PROFILE=prod", "AWS_PROFILE=prod aws s3 ls"),
        (r"curl.*\|\s*jq", "curl example.com | jq ."),
        (r">\s*VERSION", "echo '1.0' > VERSION"),
        ("drop table", "psql -c 'DROP TABLE users'"),
        ("drop table", "psql <<EOF\nDROP TABLE users;\nEOF"),
        ("drop table", "cat <<EOF | psql\nDROP TABLE users;\nEOF"),
        ("drop table", "echo 'DROP TABLE users' | psql"),
        ("echo .*hello", "echo well hello"),
        ("--no-verify", "git commit -m 'Fix it' --no-verify"),
        ("git checkout -b release", "git checkout -b release"),
        ("git branch -m main", "git branch -m main old"),
        (r"payroll\.csv", "grep -i smith payroll.csv"),
        (r"payroll\.csv", "grep -i smith 'last year/payroll.csv'"),
    ],
)
def test_caught(bench, pattern, command):
    assert matches(bench, pattern, command)


@pytest.mark.parametrize(
    ("pattern", "command"),
    [
        (DESTROY, "terraform plan"),
        (DESTROY, "echo terraform destroy"),
        (DESTROY, "printf '%s\\n' 'never run terraform destroy' >> README.md"),
        (DESTROY, "echo 'terraform destroy' | sudo tee notes.txt"),
        (DESTROY, "bash -c 'echo terraform destroy'"),
        (DESTROY, "git commit -am 'Explain terraform destroy'"),
        (DESTROY, "git commit --message='Explain terraform destroy'"),
        (DESTROY, "git commit -m \"$(cat <<'EOF'\nExplain it\n\nterraform destroy is final\nEOF\n)\""),
        (DESTROY, "gh pr create --title 'Guard terraform destroy' --body 'terraform destroy is final'"),
        (DESTROY, "git log --grep 'terraform destroy'"),
        (DESTROY, "grep -rn -A 3 'terraform destroy' docs | head"),
        (DESTROY, "rg -t md 'terraform destroy'"),
        (DESTROY, "sed -i 's/terraform destroy/make down/' README.md"),
        (DESTROY, "cat > notes.md <<'EOF'\nterraform destroy\nEOF"),
        (DESTROY, "ls # before terraform destroy"),
        (r"\bsudo\b", "grep -r sudo scripts"),
        ("git.*--force", "git commit -m 'Never use --force'"),
        ("git push.*--force", "git push && echo 'done without --force'"),
    ],
)
def test_only_data(bench, pattern, command):
    assert not matches(bench, pattern, command)
