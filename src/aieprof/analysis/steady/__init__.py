"""The steady state: one record of what each core and link did, from every kind of data."""
