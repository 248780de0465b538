"""How each kind of fault is carried out. `scrimmage.chaos.plan` decides when."""
