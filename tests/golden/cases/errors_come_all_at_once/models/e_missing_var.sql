select {{ var('regoin') }}
