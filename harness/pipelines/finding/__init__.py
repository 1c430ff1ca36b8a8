"""What proposes steps, from outside: probes of colour, of position and of noise. Only prediction confirms them."""
