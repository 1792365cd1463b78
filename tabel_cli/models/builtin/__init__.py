"""The shipped models: small networks over named features."""
