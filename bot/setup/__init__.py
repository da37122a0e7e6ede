"""The commands that set Thrice up and look after it: init, doctor, health and backup."""
