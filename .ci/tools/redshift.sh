# The Redshift tests run the official connector against the PostgreSQL that they start.
uv pip install --quiet --python "$PYTHON" "redshift-connector>=2.2,<3"
export AWS_EC2_METADATA_DISABLED=true
