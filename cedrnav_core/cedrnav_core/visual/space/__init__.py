"""From depth to what a body can pass, and the risk labels made from that."""
