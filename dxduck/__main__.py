import gc


def main() -> None:
    # Imports leave no garbage, and looking for it takes a sixth of a short command's time.
    gc.disable()
    from dxduck.cli import app

    gc.freeze()
    gc.enable()
    app(prog_name="dxduck")


if __name__ == "__main__":
    main()
