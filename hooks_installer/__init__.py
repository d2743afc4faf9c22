"""What runs in and around the assistants' hooks. Importing this must stay free."""
