"""The disposable index and the durable ledger."""
