# A small app that gets push in a sandbox: flatpak-builder --user --install FOLDER THIS-FILE
id: org.example.Shop
runtime: org.gnome.Platform
runtime-version: "48"
sdk: org.gnome.Sdk
command: shop
finish-args:
  - --share=network
  - --talk-name=org.pushrelay.Relay1
modules:
  - libpush-relay.yml
  - name: shop
    buildsystem: simple
    build-commands:
      - cc -o shop sandboxed-shop.c $(pkg-config --cflags --libs push-relay-1)
      - install -D -t /app/bin shop
      - install -D -m 644 -t /app/share/applications org.example.Shop.desktop
      - install -D -m 644 -t /app/share/dbus-1/services org.example.Shop.service
    sources:
      - { type: file, path: sandboxed-shop.c }
      - { type: file, path: org.example.Shop.desktop }
      - { type: file, path: org.example.Shop.service }
