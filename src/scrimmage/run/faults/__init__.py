"""How each kind of fault is carried out. `scrimmage.exchange.faults.plan` decides when."""
