"""FINEMAP's file interface: reads a master file, and writes .snp, .config, .cred and .log_sss."""
